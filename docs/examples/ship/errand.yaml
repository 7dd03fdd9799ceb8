goal: Get every order picked, packed and shipped.
instructions: Let the order's note settle the box and the speed.
observe: [./shop, state]
verify: [./shop, shipped]
actions:
  pick:
    description: Fetch the order's goods, so that it is picked.
    run: [./shop, pick, "{order}"]
    params:
      order: {from: to_pick}
  pack:
    description: Put the picked order in a box.
    run: [./shop, pack, "{order}", "{box}"]
    params:
      order: {from: to_pack}
      box:
        choices:
          crate: For glass, vases, or anything fragile.
          envelope: For paper, card, a map, or anything flat and light.
  ship:
    description: Hand the packed order to a carrier.
    run: [./shop, ship, "{order}", "{carrier}", "{speed}"]
    params:
      order: {from: to_ship}
      speed:
        choices:
          express: Arrives tomorrow, for a gift or anything urgent and needed soon.
          standard: Arrives some day this month, and is cheap. Suits when there is no hurry.
      carrier: {from: "carriers.{speed}"}
