<robot name="arm">
  <link name="stand"/>
  <link name="hand">
    <inertial>
      <origin xyz="2 0 0"/>
      <mass value="3"/>
      <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="arm/joint-1" type="continuous">
    <parent link="stand"/>
    <child link="hand"/>
    <axis xyz="0 0 1"/>
  </joint>
</robot>
