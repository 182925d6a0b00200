<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <BehaviorTree ID="Tower">
    <Sequence>
      <ForceSuccess>
        <Shoot metres="18"/>
      </ForceSuccess>
      <Sleep msec="500"/>
    </Sequence>
  </BehaviorTree>
</root>
