<?xml version="1.0" encoding="UTF-8"?>
<root BTCPP_format="4" main_tree_to_execute="Soldier">
  <!-- Priorities, highest first. Each is a ReactiveSequence, so it takes over when its
       condition begins to hold, and gives way again when it stops. -->
  <BehaviorTree ID="Soldier">
    <ReactiveFallback>
      <ReactiveSequence name="retreat">
        <HealthBelow percent="20"/>
        <!-- A rival at the edge of this distance would make the soldier dither. -->
        <MinHold name="pressed" msec="500">
          <RivalNear distance="3"/>
        </MinHold>
        <Flee/>
      </ReactiveSequence>
      <ReactiveSequence name="fight">
        <RivalNear/>
        <Engage leash="12"/>
      </ReactiveSequence>
      <FollowTask/>
    </ReactiveFallback>
  </BehaviorTree>

  <BehaviorTree ID="Healer">
    <ReactiveFallback>
      <ReactiveSequence name="tend">
        <RivalNear/>
        <!-- Danger breaks the cast off. What was done of it stays in `cast`, for next time. -->
        <Interrupter poll_msec="200">
          <RivalNear name="danger" distance="2.5"/>
          <Cast msec="3000" amount="25" radius="3" progress="{cast}"/>
        </Interrupter>
      </ReactiveSequence>
      <ReactiveSequence name="escape">
        <RivalNear distance="2.5"/>
        <Flee/>
      </ReactiveSequence>
      <FollowTask/>
    </ReactiveFallback>
  </BehaviorTree>
</root>
