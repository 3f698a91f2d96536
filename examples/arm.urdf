<?xml version="1.0"?>
<!-- Two uniform rods, level at the start, that swing in a vertical plane. The torques
     effort.shoulder = -1.5*9.81 and effort.elbow = -0.3*9.81 hold them still. -->
<robot name="arm">
  <link name="mount">
    <inertial>
      <mass value="5"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><box size="0.1 0.1 0.1"/></geometry></visual>
  </link>

  <joint name="shoulder" type="continuous">
    <parent link="mount"/>
    <child link="upper_arm"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.2 0 0"/>
      <mass value="3"/>
      <inertia ixx="0.001" iyy="0.04" izz="0.04" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.2 0 0"/><geometry><box size="0.4 0.04 0.04"/></geometry></visual>
  </link>

  <joint name="elbow" type="continuous">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.4 0 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.2 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.0003" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.2 0 0"/><geometry><box size="0.4 0.03 0.03"/></geometry></visual>
  </link>
</robot>
