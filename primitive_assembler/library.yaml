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
