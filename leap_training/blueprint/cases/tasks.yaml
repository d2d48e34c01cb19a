# Each simulated task's own instruction in its own scene, and two that the picture must stop.
T1: {put the sponge on the plate: "put(sponge, plate)"}
T2: {put the cup on the cabinet: "put(cup, cabinet)", put both cups on the cabinet: ""}
T3: {put the cube in the top drawer: "put(cube, top drawer)"}
T4:
  put the cube in the left compartment of the caddy: put(cube, left compartment of the caddy)
T5: {close the top drawer: push(top drawer)}
T6: {close the bottom drawer: push(bottom drawer)}
T7:
  put the sponge in the left compartment of the caddy: put(sponge, left compartment of the caddy)
T8: {put the cube on the cabinet: "put(cube, cabinet)", put both cups on the cabinet: ""}
T9: {put the blue cup on the cabinet: "put(blue cup, cabinet)"}
T10:
  put the cup on the cabinet, then close the top drawer: put(cup, cabinet) push(top drawer)
T11:
  put the sponge on the plate, then put the cube in the left compartment of the caddy:
    put(sponge, plate) put(cube, left compartment of the caddy)
P1: {turn the knob: twist(knob)}
P2: {press the button: press(button)}
P3: {open the lid: rotate(lid)}
P4: {insert the book into the slot: "insert(book, slot)"}
P5: {pour the jug into the bowl: "pour(jug, bowl)"}
P6: {open the bottom drawer: pull(bottom drawer)}
P7:
  close the bottom drawer, then open the top drawer: push(bottom drawer) pull(top drawer)
B1: {put the cube in the top drawer: "pull(top drawer) put(cube, top drawer)"}
B2:
  put the cube on the plate: put(thing on the plate, next to the plate) put(cube, plate)
B3: {put the cup on the left on the cabinet: "put(left cup, cabinet)"}
B4: {put both cups on the cabinet: "put(right cup, cabinet) put(left cup, cabinet)"}
