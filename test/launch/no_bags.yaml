/**/recorder:
  ros__parameters:
    bag: ""
