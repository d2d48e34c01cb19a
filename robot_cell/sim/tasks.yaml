# PrimitiveVLA's eleven real-robot tasks (its Table 9).
#   things:  what is on the table besides the cabinet, the caddy, the plate and the distractors
#   open:    the drawer that starts open; "any" leaves it to the seed
#   goals:   [thing, place], or [drawer, closed]; all must hold at the end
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
