# The sequences of the simulated demonstrations, for `leap-train disassemble --sequences`.
sequences:
  close the bottom drawer:
  - push(bottom drawer)
  close the bottom drawer, then open the top drawer:
  - push(bottom drawer)
  - pull(top drawer)
  close the top drawer:
  - push(top drawer)
  insert the book into the slot:
  - grasp(book, slot)
  - move(book, slot)
  - insert(book, slot)
  open the bottom drawer:
  - pull(bottom drawer)
  open the lid:
  - rotate(lid)
  pour the jug into the bowl:
  - grasp(jug, bowl)
  - move(jug, bowl)
  - tilt(jug, bowl)
  - move(jug, next to the bowl)
  - place(jug, next to the bowl)
  press the button:
  - press(button)
  put the cube in the left compartment of the caddy:
  - grasp(cube, left compartment of the caddy)
  - move(cube, left compartment of the caddy)
  - place(cube, left compartment of the caddy)
  put the cube in the top drawer:
  - grasp(cube, top drawer)
  - lift(cube, top drawer)
  - place(cube, top drawer)
  put the cup next to the plate:
  - grasp(cup, next to the plate)
  - move(cup, next to the plate)
  - place(cup, next to the plate)
  put the cup on the cabinet:
  - grasp(cup, cabinet)
  - lift(cup, cabinet)
  - place(cup, cabinet)
  put the sponge on the plate:
  - grasp(sponge, plate)
  - move(sponge, plate)
  - place(sponge, plate)
  turn the knob:
  - grasp(knob)
  - twist(knob)
version: 1
