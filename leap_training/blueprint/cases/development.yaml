# Freely worded instructions with model-labelled plans, on which the word lists were tuned.
# The keys are the tasks whose scenes are shown. put(a, b) stands for grasp, move or lift, place,
# and so on. An empty plan means that the instruction must be refused.
T3:
  Please put the sponge onto the plate for me.: put(sponge, plate)
  GRAB THE CUP AND SET IT ON THE CABINET: put(cup, cabinet)
  Can you shut the top drawer?: push(top drawer)
  Take the blue cup and stand it on the cabinet.: put(blue cup, cabinet)
  Move the yellow sponge into the right compartment of the caddy: put(yellow sponge, right compartment of the caddy)
  Get the cube, then drop it on top of the cabinet: put(cube, top of the cabinet)
  Slide the bottom drawer closed!: push(bottom drawer)
  I need the cube in the top drawer: put(cube, top drawer)
  Pick up the sponge; place it in the caddy.: put(sponge, caddy)
  Put the blue cup on the plate and the sponge in the left caddy: put(blue cup, plate) put(sponge, left caddy)
  Close the bottom drawer, and after that put the cup on the plate: push(bottom drawer) put(cup, plate)
  Before closing the top drawer, put the sponge in it: put(sponge, top drawer) push(top drawer)
  Stash the cube in the top drawer: put(cube, top drawer)
  Pick the mango up: grasp(mango)
  lift the hex key: grasp(hex key)
  Place the ladle in the wok: put(ladle, wok)
  Set the chess piece to the left of the cutting board: put(chess piece, left of the cutting board)
  Put the thimble next to the cup.: put(thimble, next to the cup)
  Hey, could you move the crayon to the tub? Thanks!: put(crayon, tub)
  Pull the top drawer open, drop the walnut in, and push it shut: pull(top drawer) put(walnut, top drawer) push(top drawer)
  The cup should go on the cabinet.: put(cup, cabinet)
  Put the cup on the cabinet. Close the top drawer.: put(cup, cabinet) push(top drawer)
  put the green cube on the cabinet then push the bottom drawer in: put(green cube, cabinet) push(bottom drawer)
  Transfer the sponge from the table to the left side of the caddy: put(sponge, left side of the caddy)
  Give the top drawer a push to close it: push(top drawer)
  Pop the golf ball in the bowl, will you?: put(golf ball, bowl)
  Now grab the magnet.: grasp(magnet)
  Put both the cube and the sponge into the top drawer: put(cube, top drawer) put(sponge, top drawer)
  Carefully lay the calculator on the workbench: put(calculator, workbench)
  Close the top drawer and then the bottom drawer: push(top drawer) push(bottom drawer)
  Bring the cup on the left to the plate: put(left cup, plate)
  Pick up the sponge on the plate and put it in the caddy: put(sponge on the plate, caddy)
  Get the top drawer closed: push(top drawer)
  Sponge to plate, cube to caddy: put(sponge, plate) put(cube, caddy)
  Place the wine cork in front of the cabinet: put(wine cork, front of the cabinet)
  First put the sponge on the plate, second put the cup on the cabinet, and finally shut the drawer: put(sponge, plate) put(cup, cabinet) push(drawer)
  shut the cabinet's lower drawer: push(cabinet's lower drawer)
  What is on the table?: ""
  Did you close the top drawer?: ""
  Would the cube fit in the caddy?: ""
  Good afternoon!: ""
  The cup was on the cabinet earlier.: ""
  My colleague put the sponge on the plate: ""
  Do not put the cup on the cabinet: ""
  Never open the bottom drawer: ""
  Put nothing on the plate: ""
  Put the cube anywhere except the drawer: ""
  Keep the top drawer open: ""
  Rinse the blue cup: ""
  Scrub the plate with the sponge: ""
  Put the sponge on the plate, then polish the cup: ""
  Dry the cup and put it on the cabinet: ""
  Throw the cube at the wall: ""
  Pour the cup into the caddy: pour(cup, caddy)
  Unscrew the jar: ""
  Put it over there: ""
  Close all the drawers: ""
  Put the cup on the plate or the cabinet: ""
  If the drawer is open, put the cube in it: ""
  Pretend to pick up the cup: ""
  Grab the cube, then close the top drawer: ""
  Put the cup on the cabinet. Actually, cancel that.: ""
  qwerty uiop: ""
  Mets la tasse sur le meuble: ""
  Say "close the top drawer": ""
  Nudge the plate to the left: ""
  Stop putting the sponge on the plate: ""
  Would you mind shutting the top drawer?: push(top drawer)
  The top drawer is open, please shut it.: push(top drawer)
  Make sure the top drawer is closed: push(top drawer)
  I'm done with the sponge, put it in the caddy: put(sponge, caddy)
  There's a cube on the table. Move it to the plate.: put(cube, plate)
  When you get a chance, put the marker in the caddy: put(marker, caddy)
  Give the knob a quick twist: twist(knob)
  Go ahead and hit the red button: press(red button)
  Flip the lid open: rotate(lid)
  Lift the lid of the box: rotate(lid of the box)
  Slide the book into the slot: insert(book, slot)
  Slot the book into the slot: insert(book, slot)
  Put the book in the slot: insert(book, slot)
  Empty the jug into the bowl: pour(jug, bowl)
  Pour the water from the jug into the bowl: pour(jug, bowl)
  Tip the jug's contents into the bowl: pour(jug, bowl)
  Take the jug and pour it out into the bowl: pour(jug, bowl)
  Press the button, and once that's done, turn the dial: press(button) twist(dial)
  Once you've put the sponge on the plate, close the top drawer: put(sponge, plate) push(top drawer)
  Start by opening the bottom drawer, then press the button: pull(bottom drawer) press(button)
  Pick up the cube and the ball and put them in the caddy: put(cube, caddy) put(ball, caddy)
  Close the top drawer and open the bottom one: push(top drawer) pull(bottom drawer)
  "1. turn the knob 2. press the button": twist(knob) press(button)
  Put the bottle on the cabinet so it doesn't get knocked over: put(bottle, cabinet)
  The marker needs to go in the top drawer: put(marker, top drawer)
  Cup on the cabinet, please: put(cup, cabinet)
  Could the sponge go on the plate, please: put(sponge, plate)
  Tidy the cube away into the top drawer: put(cube, top drawer)
  Get the ball into the caddy: put(ball, caddy)
  Move the cube so that it's on the plate: put(cube, plate)
  Let's have the sponge on the plate: put(sponge, plate)
  Chuck the sponge in the caddy: put(sponge, caddy)
  Grab the cube. Now put it on the plate.: put(cube, plate)
  Pick up the cube, move it over the plate and set it down: put(cube, plate)
  Reach for the sponge and pick it up: grasp(sponge)
  Put the sponge on the plate and do the same with the cube: put(sponge, plate) put(cube, plate)
  Grab the handle of the bottom drawer and pull it open: pull(bottom drawer)
  Pull the bottom drawer towards you: pull(bottom drawer)
  Turn the stove off: twist(stove)
  Press the button once: press(button)
  Open the box by lifting its lid: rotate(lid)
  The cube's place is in the top drawer: put(cube, top drawer)
  Please push the top drawer back into the cabinet: push(top drawer)
  Leave the cup on top of the cabinet: put(cup, top of the cabinet)
  Use the gripper to press the button: press(button)
  Open up the lid and then close the top drawer afterwards: rotate(lid) push(top drawer)
  Turn the knob twice: ""
  Turn the knob 45 degrees: ""
  Press the cup: ""
  Open the cube: ""
  Smash the cube on the plate: ""
  Can you see the cup?: ""
  I put the cube in the drawer: ""
  The button was pressed: ""
  Don't forget the sponge: ""
  Take a break: ""
  Turn around: ""
  Hold on: ""
  Is the lid open: ""
T6:
  cube into the bottom drawer, please: put(cube, bottom drawer)
  Open the bottom drawer and put the cube inside: pull(bottom drawer) put(cube, bottom drawer)
  Put the cube away in the bottom drawer: put(cube, bottom drawer)
B4:
  Put both of the cups on the cabinet: put(right cup, cabinet) put(left cup, cabinet)
  Grab the two mugs and set them on the cabinet: put(right mug, cabinet) put(left mug, cabinet)
  Move each cup to the caddy: put(right cup, caddy) put(left cup, caddy)
  Pick up both cups: ""
