<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <!-- The stance does the shooting. The tree only mends the tower. -->
  <BehaviorTree ID="Tower">
    <Sequence>
      <Sleep msec="2000"/>
      <Repair amount="5"/>
    </Sequence>
  </BehaviorTree>
</root>
