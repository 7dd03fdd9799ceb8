// @ts-check
// Asks the server in TYPESAFE_BASE_URL through TypeSafe's own SDK, and prints what the SDK made of it.
const sdk = require("@typesafe-ai/sdk");

/**
 * @param {InstanceType<typeof sdk.TypeSafeClient>} client
 * @returns {Promise<string>}
 */
async function ask(client) {
  const { model, answers, usage } = await client.systemOne({
    state: { ticket: "My laptop will not wake." },
    questions: {
      next: sdk.choice("Which reply helps?", { reset: "Explain a restart", ask: null, repair: null }),
      clear: sdk.noul("Is a problem named?", { true: "A symptom is named", false: "None is" }),
      risk: sdk.score("How harmful is wrong advice?", ["None", "Lost time", "Lost data"]),
    },
  });
  const { next, clear, risk } = answers;
  return [
    model, next.choice, next.probabilities.ask, next.confidence.toFixed(2), clear.noul,
    risk.score.toFixed(2), risk.confidence.toFixed(2), risk.legend[2], usage.input_tokens > 0,
  ].join(" ");
}

/** @returns {Promise<void>} */
async function main() {
  const client = new sdk.TypeSafeClient();
  console.log(await ask(client));
  console.log((await client.models.list()).map((model) => model.name).join(" "));
  await ask(new sdk.TypeSafeClient({ apiKey: "wrong" })).catch((/** @type {unknown} */ error) =>
    console.log(error instanceof sdk.AuthenticationError ? "refused" : error));
}

main();
