# Freely worded instructions with model-labelled plans, written after the word lists and the
# training templates were fixed. Nothing is tuned on them. The format is development.yaml's.
T3:
  Could you pop the cube into the top drawer for me?: put(cube, top drawer)
  "Next job: sponge onto the plate.": put(sponge, plate)
  I'd like the green bottle moved to the cabinet: put(green bottle, cabinet)
  Take the stapler and lay it inside the top drawer, then shut the drawer: put(stapler, top drawer) push(top drawer)
  Hi! Please relocate the pear to the right compartment of the caddy.: put(pear, right compartment of the caddy)
  That top drawer needs shutting: push(top drawer)
  Nudge the upper drawer closed, thanks: push(upper drawer)
  Pick up the tangerine and place it beside the plate: put(tangerine, beside the plate)
  After you close the top drawer, put the domino on the cabinet: push(top drawer) put(domino, cabinet)
  The eraser belongs in the caddy: put(eraser, caddy)
  Scoop up the acorn: grasp(acorn)
  Put the spool and the whistle in the tub: put(spool, tub) put(whistle, tub)
  Set the blue cup down on top of the cabinet, carefully: put(blue cup, top of the cabinet)
  drop cube in top drawer and close it: put(cube, top drawer) push(top drawer)
  Would you be able to move the sponge over to the plate?: put(sponge, plate)
  Get the marker off the table and into the caddy: put(marker, caddy)
  Place the small wooden spinning top behind the plate: put(small wooden spinning top, behind the plate)
  Close the top drawer, but first put the ball in it: put(ball, top drawer) push(top drawer)
  Find the sponge and bring it to the plate: put(sponge, plate)
  All I need is the cube in the caddy: put(cube, caddy)
  Did the cube end up in the drawer?: ""
  Please do not close the top drawer: ""
  The sponge looks worn out: ""
  Juggle the cube and the ball: ""
  Put that thing somewhere safe: ""
  Close the drawer unless the cube is in it: ""
  Paint the cabinet green: ""
  How heavy is the cup: ""
  Put the sponge on the plate and then sing: ""
  Tomorrow, put the cup on the cabinet: ""
P1:
  Twist the black knob for me, would you?: twist(black knob)
  Rotate the dial, then give the button a press: twist(dial) press(button)
  Push the big green button: press(big green button)
  I need that button pressed: press(button)
  Before pressing the button, turn the knob: twist(knob) press(button)
  Switch the burner on: twist(burner)
  Tap the button and afterwards twist the valve: press(button) twist(valve)
  Hold the button down for ten seconds: ""
  Which way does the knob turn?: ""
  Never press the red button: ""
P3:
  Swing the lid open, please: rotate(lid)
  Can you get the lid open?: rotate(lid)
  Raise the box's lid: rotate(box's lid)
  Open the lid, then put the cube on the plate: rotate(lid) put(cube, plate)
  Who left the lid open: ""
P4:
  Pick the book up and slide it into the slot: insert(book, slot)
  The red book goes in the slot: insert(red book, slot)
  Insert the postcard in the slot: insert(postcard, slot)
  Fit the book down into the slot: insert(book, slot)
  Read the book aloud: ""
P5:
  Pour out the jug into the bowl: pour(jug, bowl)
  Tip the marbles from the jug into the bowl: pour(jug, bowl)
  Lift the pitcher and empty it into the green bowl: pour(pitcher, green bowl)
  Pour half of the jug into the bowl: ""
B1:
  Stow the cube in the top drawer: pull(top drawer) put(cube, top drawer)
  The cube should end up in the bottom drawer: pull(bottom drawer) put(cube, bottom drawer)
  Grab the cube, put it in the upper drawer and close the drawer again: pull(upper drawer) put(cube, upper drawer) push(upper drawer)
  Slide out the top drawer and drop the cube in: pull(top drawer) put(cube, top drawer)
  Pull open the lower drawer: pull(lower drawer)
  Put the cube in the caddy and open the top drawer: put(cube, caddy) pull(top drawer)
B2:
  Set the cube down on the plate: put(thing on the plate, next to the plate) put(cube, plate)
  I want the cube on the plate, thank you: put(thing on the plate, next to the plate) put(cube, plate)
  Move the cube to the cabinet: put(cube, cabinet)
  Take the sponge off the plate and put it on the cabinet: put(sponge off the plate, cabinet)
B4:
  Move both mugs onto the cabinet: put(right mug, cabinet) put(left mug, cabinet)
  The two cups go on the cabinet: put(right cup, cabinet) put(left cup, cabinet)
  Lift the cup on the right onto the cabinet: put(right cup, cabinet)
  Place the left-hand cup in the caddy: put(left cup, caddy)
  Put one of them on the cabinet: ""
