<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4">
  <!-- The order does the fighting. The tree only breaks it off, when an enemy comes too near. -->
  <BehaviorTree ID="Archer">
    <ReactiveFallback>
      <Sequence name="give ground">
        <IsPressed metres="2.5"/>
        <Cooldown msec="20000">
          <ForceSuccess>
            <Timeout msec="1500">
              <StepBack metres="5"/>
            </Timeout>
          </ForceSuccess>
        </Cooldown>
      </Sequence>
      <FollowTask/>
    </ReactiveFallback>
  </BehaviorTree>
</root>
