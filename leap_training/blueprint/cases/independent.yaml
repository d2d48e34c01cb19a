# Freely worded instructions with model-labelled plans, written apart from the word lists and the
# training templates. Nothing is tuned on them. The format is development.yaml's.
T3:
  Take the yellow sponge and lay it on the plate.: put(yellow sponge, plate)
  could you stick the cube in the top drawer for me: put(cube, top drawer)
  The bottle should go on the cabinet: put(bottle, cabinet)
  Shut the bottom drawer please: push(bottom drawer)
  slide the top drawer shut: push(top drawer)
  Pull the bottom drawer open: pull(bottom drawer)
  Give the knob a turn: twist(knob)
  twist the dial: twist(dial)
  hit the green button: press(green button)
  Push the button, then open the lid: press(button) rotate(lid)
  flip the lid open: rotate(lid)
  Slide the book into the slot.: insert(book, slot)
  insert the card in the reader: insert(card, reader)
  Empty the jug into the bowl: pour(jug, bowl)
  please pour the kettle into the mug: pour(kettle, mug)
  Move the red cup onto the plate: put(red cup, plate)
  drop the ball in the right compartment of the caddy: put(ball, right compartment of the caddy)
  Pick up the marker: grasp(marker)
  grab the purple cube: grasp(purple cube)
  First put the sponge on the plate, and after that close the bottom drawer: put(sponge, plate) push(bottom drawer)
  Before you close the top drawer, put the ball in it: put(ball, top drawer) push(top drawer)
  Lift the screwdriver and set it down on the tray: put(screwdriver, tray)
  place the cube to the right of the plate: put(cube, right of the plate)
  Set the bottle next to the bowl: put(bottle, next to the bowl)
  put the cube and the ball in the caddy: put(cube, caddy) put(ball, caddy)
  Transfer the test tube to the rack.: put(test tube, rack)
  Robot, turn the knob and then press the button: twist(knob) press(button)
  I need you to close the top drawer: push(top drawer)
  open the top drawer, put the marker inside, and close it again: pull(top drawer) put(marker, top drawer) push(top drawer)
  Bring the green cup over to the cabinet: put(green cup, cabinet)
  PUT THE SPONGE IN THE BOWL: put(sponge, bowl)
  Rotate the knob. Then shut the top drawer.: twist(knob) push(top drawer)
  carry the apple to the plate: put(apple, plate)
  Would you mind putting the ball on the plate?: put(ball, plate)
  get the cube into the top drawer: put(cube, top drawer)
  press down on the button: press(button)
  tip the jug into the bowl, then press the button: pour(jug, bowl) press(button)
  put the white cup on top of the cabinet: put(white cup, top of the cabinet)
  open up the lid and drop the cube on the plate: rotate(lid) put(cube, plate)
  What is on the plate?: ''
  don't touch the cup: ''
  Thanks, that was great: ''
  make me a sandwich: ''
  put it over there: ''
  the drawer is open: ''
  Never press the button: ''
  throw the ball at the window: ''
  is the lid open: ''
  put the cup on the plate or the cabinet: ''
  I closed the top drawer yesterday: ''
  stop: ''
  wipe the table with the sponge: ''
  if the drawer is open, close it: ''
  put the cup on the cup: ''
T6:
  stow the stapler in the bottom drawer: put(stapler, bottom drawer)
