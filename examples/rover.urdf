<?xml version="1.0"?>
<!-- A small robot with two driven wheels on one axle, for rover.pf. -->
<robot name="rover">
  <material name="paint"><color rgba="0.0 0.45 0.7 1"/></material>
  <material name="rubber"><color rgba="0.2 0.2 0.2 1"/></material>
  <link name="chassis">
    <inertial>
      <origin xyz="0.04 0 0.02"/>
      <mass value="4"/>
      <inertia ixx="0.025" ixy="0" ixz="0" iyy="0.04" iyz="0" izz="0.06"/>
    </inertial>
    <visual><origin xyz="0.04 0 0.02"/><geometry><box size="0.34 0.24 0.08"/></geometry><material name="paint"/></visual>
    <visual><origin xyz="0.17 0 -0.05"/><geometry><sphere radius="0.03"/></geometry><material name="rubber"/></visual>
  </link>
  <joint name="left" type="continuous">
    <parent link="chassis"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.15 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="left_wheel">
    <inertial>
      <mass value="0.3"/>
      <inertia ixx="0.0005" ixy="0" ixz="0" iyy="0.001" iyz="0" izz="0.0005"/>
    </inertial>
    <visual>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
      <material name="rubber"/>
    </visual>
  </link>
  <joint name="right" type="continuous">
    <parent link="chassis"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.15 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="right_wheel">
    <inertial>
      <mass value="0.3"/>
      <inertia ixx="0.0005" ixy="0" ixz="0" iyy="0.001" iyz="0" izz="0.0005"/>
    </inertial>
    <visual>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
      <material name="rubber"/>
    </visual>
  </link>
</robot>
