# Instructions written freely, outside the training templates, with model-labelled plans.
# They were written before the adapter was first scored, and it was not trained on them.
# put(a, b) stands for grasp, move or lift, place. An empty plan means that it must be refused.
Please put the sponge onto the plate for me.: put(sponge, plate)
GRAB THE CUP AND SET IT ON THE CABINET: put(cup, cabinet)
cube into the bottom drawer, please: put(cube, bottom drawer)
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
Open the bottom drawer and put the cube inside: pull(bottom drawer) put(cube, bottom drawer)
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
Bring the cup on the left to the plate: put(cup on the left, plate)
Pick up the sponge on the plate and put it in the caddy: put(sponge on the plate, caddy)
Get the top drawer closed: push(top drawer)
Sponge to plate, cube to caddy: put(sponge, plate) put(cube, caddy)
Put the cube away in the bottom drawer: put(cube, bottom drawer)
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
Pour the cup into the caddy: ""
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
