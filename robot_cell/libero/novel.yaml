# PrimitiveVLA's Libero-90-Novel (its Tables 2 and 9), rebuilt from the tasks' names. Each borrows
# the scene of a LIBERO-90 task, and has a goal in LIBERO's own predicates.
#   init: which drawer starts open, in place of the borrowed task's
- instruction: open the top drawer, put the black bowl in it and close it
  scene_of: KITCHEN_SCENE1_open_the_top_drawer_of_the_cabinet_and_put_the_bowl_in_it
  goal: (In akita_black_bowl_1 wooden_cabinet_1_top_region) (Close wooden_cabinet_1_top_region)
- instruction: stack the front bowl on the back bowl
  scene_of: KITCHEN_SCENE2_stack_the_black_bowl_at_the_front_on_the_black_bowl_in_the_middle
  goal: (On akita_black_bowl_1 akita_black_bowl_3)
- instruction: open the top drawer, put the chocolate pudding in it and close it
  scene_of: KITCHEN_SCENE10_put_the_chocolate_pudding_in_the_top_drawer_of_the_cabinet_and_close_it
  init: (Close wooden_cabinet_1_top_region)
  goal: (In chocolate_pudding_1 wooden_cabinet_1_top_region) (Close wooden_cabinet_1_top_region)
- instruction: close the middle drawer
  scene_of: KITCHEN_SCENE10_close_the_top_drawer_of_the_cabinet
  init: (Open wooden_cabinet_1_middle_region)
  goal: (Close wooden_cabinet_1_middle_region)
- instruction: put the black bowl on the wooden cabinet
  scene_of: KITCHEN_SCENE10_close_the_top_drawer_of_the_cabinet_and_put_the_black_bowl_on_top_of_it
  init: (Close wooden_cabinet_1_top_region)
  goal: (On akita_black_bowl_1 wooden_cabinet_1_top_side)
- instruction: pick up the right bowl and place it in the tray
  scene_of: LIVING_ROOM_SCENE4_pick_up_the_black_bowl_on_the_left_and_put_it_in_the_tray
  goal: (In akita_black_bowl_2 wooden_tray_1_contain_region)
- instruction: put the yellow and white mug on the left plate
  scene_of: LIVING_ROOM_SCENE5_put_the_white_mug_on_the_left_plate
  goal: (On white_yellow_mug_1 plate_1)
- instruction: pick up the butter and place it in the basket
  scene_of: LIVING_ROOM_SCENE2_pick_up_the_butter_and_put_it_in_the_basket
  goal: (In butter_1 basket_1_contain_region)
