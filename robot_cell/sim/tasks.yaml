# T1 to T11 are PrimitiveVLA's real-robot tasks (its Table 9).
#   fixtures: what is fixed to the table besides the cabinet; by default the caddy and the plate
#   things:   the loose things on the table, besides the distractors
#   lying:    things that start on the plate, on the cabinet or in a drawer
#   open:     the drawer that starts open, or "none"; "any" leaves it to the seed
#   goals:    [thing, place], or [thing, closed | open | turned | pressed | emptied]; all must hold
#             at the end
T1:
  suite: trained
  instruction: put the sponge on the plate
  things: [sponge]
  goals: [[sponge, plate]]
T2:
  suite: trained
  instruction: put the cup on the cabinet
  things: [cup]
  goals: [[cup, cabinet]]
T3:
  suite: trained
  instruction: put the cube in the top drawer
  things: [cube]
  open: top drawer
  goals: [[cube, top drawer]]
T4:
  suite: trained
  instruction: put the cube in the left compartment of the caddy
  things: [cube]
  goals: [[cube, left compartment]]
T5:
  suite: trained
  instruction: close the top drawer
  open: top drawer
  goals: [[top drawer, closed]]
T6:
  suite: trained
  instruction: close the bottom drawer
  open: bottom drawer
  goals: [[bottom drawer, closed]]
T7:
  suite: novel
  instruction: put the sponge in the left compartment of the caddy
  things: [sponge]
  goals: [[sponge, left compartment]]
T8:
  suite: novel
  instruction: put the cube on the cabinet
  things: [cube]
  goals: [[cube, cabinet]]
T9:
  suite: novel
  instruction: put the blue cup on the cabinet
  things: [blue cup, cup]
  goals: [[blue cup, cabinet]]
T10:
  suite: composed
  instruction: put the cup on the cabinet, then close the top drawer
  things: [cup]
  open: top drawer
  goals: [[cup, cabinet], [top drawer, closed]]
T11:
  suite: composed
  instruction: put the sponge on the plate, then put the cube in the left compartment of the caddy
  things: [sponge, cube]
  goals: [[sponge, plate], [cube, left compartment]]
P1:
  suite: primitives
  instruction: turn the knob
  fixtures: [plate, knob, button]
  goals: [[knob, turned]]
P2:
  suite: primitives
  instruction: press the button
  fixtures: [caddy, knob, button]
  goals: [[button, pressed]]
P3:
  suite: primitives
  instruction: open the lid
  fixtures: [box, plate]
  goals: [[lid, open]]
P4:
  suite: primitives
  instruction: insert the book into the slot
  fixtures: [slot, plate]
  things: [book]
  goals: [[book, slot]]
P5:
  suite: primitives
  instruction: pour the jug into the bowl
  fixtures: [bowl]
  things: [jug]
  open: none
  goals: [[jug, emptied]]
P6:
  suite: primitives
  instruction: open the bottom drawer
  open: none
  goals: [[bottom drawer, open]]
P7:
  suite: primitives
  instruction: close the bottom drawer, then open the top drawer
  open: bottom drawer
  goals: [[bottom drawer, closed], [top drawer, open]]
B1:
  suite: blocked
  instruction: put the cube in the top drawer
  things: [cube]
  open: none
  goals: [[cube, top drawer]]
B2:
  suite: blocked
  instruction: put the cube on the plate
  things: [cube]
  lying: {sponge: plate}
  goals: [[cube, plate], [sponge, table]]
B3:
  suite: blocked
  instruction: put the cup on the left on the cabinet
  things: [left cup, right cup]
  goals: [[left cup, cabinet], [right cup, table]]
B4:
  suite: blocked
  instruction: put both cups on the cabinet
  things: [left cup, right cup]
  goals: [[left cup, cabinet], [right cup, cabinet]]
X1:  # only demonstrated: a carry that goes down, to a spot and not to a thing
  suite: extra
  instruction: put the cup next to the plate
  fixtures: [plate]
  lying: {cup: cabinet}
  goals: [[cup, table]]
D1:
  suite: disturbed
  instruction: put the sponge on the plate
  things: [sponge]
  disturbance: move the target
  goals: [[sponge, plate]]
D2:
  suite: disturbed
  instruction: put the cup on the cabinet
  things: [cup]
  disturbance: move the object
  goals: [[cup, cabinet]]
D3:
  suite: disturbed
  instruction: put the cube in the left compartment of the caddy
  things: [cube]
  disturbance: knock the object out
  goals: [[cube, left compartment]]
D4:
  suite: disturbed
  instruction: put the cube in the top drawer
  things: [cube]
  open: top drawer
  disturbance: shut the drawer
  goals: [[cube, top drawer]]
O1:  # fails without `supervisor.routing`
  suite: obstacle
  instruction: put the sponge on the plate
  fixtures: [plate, screen]
  things: [sponge]
  open: none
  screened: true
  goals: [[sponge, plate]]
