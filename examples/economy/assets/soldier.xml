<root BTCPP_format="4">
  <BehaviorTree ID="Soldier">
    <ReactiveFallback>
      <Sequence name="fight">
        <Spot distance="8" target="{enemy}"/>
        <ChaseAttack target="{enemy}" leash="10"/>
      </Sequence>
      <FollowTask/>
      <Rest msec="1000"/>
    </ReactiveFallback>
  </BehaviorTree>
</root>
