version: 1
entries:
- instruction: put the sponge on the plate
  primitives:
  - {kind: grasp, object: sponge, target: plate}
  - {kind: move, object: sponge, target: plate}
  - {kind: place, object: sponge, target: plate}
- instruction: put the cup on the cabinet
  primitives:
  - {kind: grasp, object: cup, target: cabinet}
  - {kind: lift, object: cup, target: cabinet}
  - {kind: place, object: cup, target: cabinet}
- instruction: put the cube in the top drawer
  primitives:
  - {kind: grasp, object: cube, target: top drawer}
  - {kind: lift, object: cube, target: top drawer}
  - {kind: place, object: cube, target: top drawer}
- instruction: put the cube in the left compartment of the caddy
  primitives:
  - {kind: grasp, object: cube, target: left compartment of the caddy}
  - {kind: move, object: cube, target: left compartment of the caddy}
  - {kind: place, object: cube, target: left compartment of the caddy}
- instruction: close the top drawer
  primitives:
  - {kind: push, object: top drawer}
- instruction: close the bottom drawer
  primitives:
  - {kind: push, object: bottom drawer}
- instruction: turn the knob
  primitives:
  - {kind: grasp, object: knob}
  - {kind: twist, object: knob}
- instruction: press the button
  primitives:
  - {kind: press, object: button}
- instruction: open the lid
  primitives:
  - {kind: rotate, object: lid}
- instruction: insert the book into the slot
  primitives:
  - {kind: grasp, object: book, target: slot}
  - {kind: move, object: book, target: slot}
  - {kind: insert, object: book, target: slot}
- instruction: pour the jug into the bowl
  primitives:
  - {kind: grasp, object: jug, target: bowl}
  - {kind: move, object: jug, target: bowl}
  - {kind: tilt, object: jug, target: bowl}
  - {kind: move, object: jug, target: next to the bowl}
  - {kind: place, object: jug, target: next to the bowl}
- instruction: open the bottom drawer
  primitives:
  - {kind: pull, object: bottom drawer}
- instruction: close the bottom drawer, then open the top drawer
  primitives:
  - {kind: push, object: bottom drawer}
  - {kind: pull, object: top drawer}
- instruction: put the cup next to the plate
  primitives:
  - {kind: grasp, object: cup, target: next to the plate}
  - {kind: move, object: cup, target: next to the plate}
  - {kind: place, object: cup, target: next to the plate}
