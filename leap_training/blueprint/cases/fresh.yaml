# Freely worded instructions with model-labelled plans, written after the last change to the checks
# and without the word lists in view. Nothing is tuned on them. The format is development.yaml's.
T3:
  Please put the green sponge onto the plate: put(green sponge, plate)
  can you get the cube into the top drawer?: put(cube, top drawer)
  I want the cup on the cabinet: put(cup, cabinet)
  set the marker on top of the cabinet: put(marker, top of the cabinet)
  The ball goes in the bowl: put(ball, bowl)
  take the bottle and stand it on the plate: put(bottle, plate)
  Grab the cube and drop it into the left compartment of the caddy: put(cube, left compartment of the caddy)
  move the sponge over to the plate: put(sponge, plate)
  Bring the orange ball to the tray: put(orange ball, tray)
  stow the marker in the top drawer: put(marker, top drawer)
  Would you mind putting the cube on the plate?: put(cube, plate)
  pick the sponge up and put it in the caddy: put(sponge, caddy)
  PUT THE CUBE ON THE PLATE: put(cube, plate)
  put cube in caddy: put(cube, caddy)
  Carry the white mug to the shelf: put(white mug, shelf)
  go ahead and place the stapler on the desk: put(stapler, desk)
  put the ball left of the plate: put(ball, left of the plate)
  place the sponge beside the bowl: put(sponge, beside the bowl)
  close the top drawer now: push(top drawer)
  Push the top drawer closed: push(top drawer)
  shut the top drawer, thanks: push(top drawer)
  I need you to close the bottom drawer: push(bottom drawer)
  push the top drawer in: push(top drawer)
  open up the bottom drawer: pull(bottom drawer)
  Pull out the bottom drawer: pull(bottom drawer)
  could you slide the bottom drawer open: pull(bottom drawer)
  rotate the knob: twist(knob)
  Please turn the black knob: twist(black knob)
  turn the valve: twist(valve)
  press down on the button: press(button)
  Tap the red button: press(red button)
  push the start button please: press(start button)
  lift the lid: rotate(lid)
  Open the lid, please.: rotate(lid)
  swing the lid open: rotate(lid)
  insert the red book into the slot: insert(red book, slot)
  Slot the book into the rack: insert(book, rack)
  plug the cable into the socket: insert(cable, socket)
  pour the jug out into the bowl: pour(jug, bowl)
  Tip the jug into the bowl: pour(jug, bowl)
  pour from the bottle into the cup: pour(bottle, cup)
  pick up the blue bottle: grasp(blue bottle)
  Take hold of the sponge: grasp(sponge)
  grasp the pen: grasp(pen)
  Put the cube in the top drawer and close it: put(cube, top drawer) push(top drawer)
  put the ball on the plate. Then press the button.: put(ball, plate) press(button)
  Turn the knob after you press the button: press(button) twist(knob)
  "1. open the lid 2. put the cube in the box": rotate(lid) put(cube, box)
  close the top drawer and open the bottom drawer: push(top drawer) pull(bottom drawer)
  Put the marker and the sponge on the plate: put(marker, plate) put(sponge, plate)
  first the cube goes on the plate, then the ball goes in the caddy: put(cube, plate) put(ball, caddy)
  pour the jug into the bowl; afterwards turn the knob: pour(jug, bowl) twist(knob)
  hey robot, pop the cube in the caddy: put(cube, caddy)
  Put the apple in the basket, then put the lemon in the bowl: put(apple, basket) put(lemon, bowl)
  Return the marker to the caddy: put(marker, caddy)
  lay the book on the cabinet and then close the top drawer: put(book, cabinet) push(top drawer)
  Let's put the bottle on the cabinet: put(bottle, cabinet)
  just move the ball into the right compartment of the caddy: put(ball, right compartment of the caddy)
  relocate the cup to the plate: put(cup, plate)
  where is the sponge?: ""
  don't touch the cube: ""
  thank you, that is all: ""
  make me a sandwich: ""
  put it there: ""
  the weather is lovely: ""
  throw the ball across the room: ""
  is the top drawer open?: ""
  put the cube: ""
  never open the lid: ""
  cut the sponge in half: ""
  asdf qwer: ""
  put the cube on the plate or in the caddy: ""
  wash the plate: ""
