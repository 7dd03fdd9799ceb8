package core

// Each payload's actor and type, which read best as a table.
//
//revive:disable:exported

func (Start) Actor() Actor            { return ActorHuman }
func (Signoff) Actor() Actor          { return ActorHuman }
func (Withdrawal) Actor() Actor       { return ActorHuman }
func (Continuation) Actor() Actor     { return ActorHuman }
func (Clearance) Actor() Actor        { return ActorHuman }
func (Plan) Actor() Actor             { return ActorRight }
func (Reintegration) Actor() Actor    { return ActorRight }
func (Proposal) Actor() Actor         { return ActorRight }
func (Evaluation) Actor() Actor       { return ActorRight }
func (Draft) Actor() Actor            { return ActorRight }
func (Answer) Actor() Actor           { return ActorRight }
func (Delta) Actor() Actor            { return ActorRight }
func (Recall) Actor() Actor           { return ActorLeft }
func (Decision) Actor() Actor         { return ActorLeft }
func (Screen) Actor() Actor           { return ActorLeft }
func (Check) Actor() Actor            { return ActorLeft }
func (Verdict) Actor() Actor          { return ActorHarness }
func (Intent) Actor() Actor           { return ActorHarness }
func (Act) Actor() Actor              { return ActorHarness }
func (Verification) Actor() Actor     { return ActorHarness }
func (Notice) Actor() Actor           { return ActorHarness }
func (Activity) Actor() Actor         { return ActorHarness }
func (End) Actor() Actor              { return ActorHarness }
func (Offer) Actor() Actor            { return ActorHarness }
func (Probe) Actor() Actor            { return ActorHarness }
func (Fault) Actor() Actor            { return ActorHarness }
func (Declaration) Actor() Actor      { return ActorHarness }
func (Message) Actor() Actor          { return ActorHarness }
func (Compaction) Actor() Actor       { return ActorHarness }
func (i Inner) Actor() Actor          { return i.Data.Actor() }
func (u UnknownPayload) Actor() Actor { return u.By }

func (Start) Type() string            { return "start" }
func (Signoff) Type() string          { return "signoff" }
func (Withdrawal) Type() string       { return "withdraw" }
func (Continuation) Type() string     { return "continue" }
func (Clearance) Type() string        { return "clear" }
func (Plan) Type() string             { return "plan" }
func (Reintegration) Type() string    { return "reintegrate" }
func (Proposal) Type() string         { return "propose" }
func (Evaluation) Type() string       { return "evaluate" }
func (Draft) Type() string            { return "draft" }
func (Answer) Type() string           { return "answer" }
func (Delta) Type() string            { return "delta" }
func (Recall) Type() string           { return "recall" }
func (Decision) Type() string         { return "decide" }
func (Screen) Type() string           { return "screen" }
func (Check) Type() string            { return "check" }
func (Verdict) Type() string          { return "gate" }
func (Intent) Type() string           { return "intent" }
func (Act) Type() string              { return "act" }
func (Verification) Type() string     { return "verify" }
func (Notice) Type() string           { return "notice" }
func (Activity) Type() string         { return "activity" }
func (End) Type() string              { return "end" }
func (Offer) Type() string            { return "offer" }
func (Probe) Type() string            { return "probe" }
func (Fault) Type() string            { return "fault" }
func (Declaration) Type() string      { return "tools" }
func (Message) Type() string          { return "message" }
func (Compaction) Type() string       { return "compact" }
func (Inner) Type() string            { return "inner" }
func (u UnknownPayload) Type() string { return u.Name }
