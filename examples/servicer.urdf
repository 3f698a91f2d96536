<?xml version="1.0"?>
<!-- A servicing satellite with a six-joint arm and three reaction wheels. The masses are those of Shibli and Anwar
     (2011): 300 kg for the base, wheels included, and 10 kg for each link. The geometry and inertias are ours. -->
<robot name="servicer">
  <material name="foil"><color rgba="0.85 0.68 0.25 1"/></material>
  <material name="cells"><color rgba="0.12 0.2 0.5 1"/></material>
  <material name="white"><color rgba="0.9 0.9 0.9 1"/></material>
  <material name="steel"><color rgba="0.4 0.42 0.45 1"/></material>

  <link name="bus">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="282"/>
      <inertia ixx="120" iyy="70" izz="135" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0"/><geometry><box size="1.4 1.2 1"/></geometry><material name="foil"/></visual>
    <visual><origin xyz="0 1.5 0"/><geometry><box size="0.8 1.8 0.03"/></geometry><material name="cells"/></visual>
    <visual><origin xyz="0 -1.5 0"/><geometry><box size="0.8 1.8 0.03"/></geometry><material name="cells"/></visual>
  </link>

  <joint name="shoulder_yaw" type="continuous">
    <parent link="bus"/><child link="turret"/><origin xyz="0.7 0 0.2"/><axis xyz="0 0 1"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0.1 0 0"/>
      <mass value="10"/>
      <inertia ixx="0.05" iyy="0.058" izz="0.058" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.1 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.1" length="0.2"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="shoulder_pitch" type="continuous">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0.2 0 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.6 0 0"/>
      <mass value="10"/>
      <inertia ixx="0.018" iyy="1.209" izz="1.209" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.6 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.06" length="1.2"/></geometry><material name="white"/></visual>
  </link>

  <joint name="elbow" type="continuous">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="1.2 0 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="10"/>
      <inertia ixx="0.018" iyy="0.842" izz="0.842" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.5 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.06" length="1"/></geometry><material name="white"/></visual>
  </link>

  <joint name="wrist_pitch" type="continuous">
    <parent link="forearm"/><child link="wrist"/><origin xyz="1 0 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0.1 0 0"/>
      <mass value="10"/>
      <inertia ixx="0.05" iyy="0.058" izz="0.058" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.1 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.1" length="0.2"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="wrist_yaw" type="continuous">
    <parent link="wrist"/><child link="palm"/><origin xyz="0.2 0 0"/><axis xyz="0 0 1"/>
  </joint>
  <link name="palm">
    <inertial>
      <origin xyz="0.1 0 0"/>
      <mass value="10"/>
      <inertia ixx="0.05" iyy="0.058" izz="0.058" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.1 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.1" length="0.2"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="wrist_roll" type="continuous">
    <parent link="palm"/><child link="gripper"/><origin xyz="0.2 0 0"/><axis xyz="1 0 0"/>
  </joint>
  <link name="gripper">
    <inertial>
      <origin xyz="0.1 0 0"/>
      <mass value="10"/>
      <inertia ixx="0.05" iyy="0.058" izz="0.058" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.1 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.1" length="0.2"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="tool" type="fixed">
    <parent link="gripper"/><child link="hand"/><origin xyz="0.2 0 0"/>
  </joint>
  <link name="hand"/>

  <joint name="wheel_x" type="continuous">
    <parent link="bus"/><child link="rotor_x"/><origin xyz="-0.75 0 0"/><axis xyz="1 0 0"/>
  </joint>
  <link name="rotor_x">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="6"/>
      <inertia ixx="0.2" iyy="0.104" izz="0.104" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.2" length="0.08"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="wheel_y" type="continuous">
    <parent link="bus"/><child link="rotor_y"/><origin xyz="-0.3 0.65 -0.27"/><axis xyz="0 1 0"/>
  </joint>
  <link name="rotor_y">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="6"/>
      <inertia ixx="0.104" iyy="0.2" izz="0.104" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="1.5707963267948966 0 0"/><geometry><cylinder radius="0.2" length="0.08"/></geometry><material name="steel"/></visual>
  </link>

  <joint name="wheel_z" type="continuous">
    <parent link="bus"/><child link="rotor_z"/><origin xyz="-0.3 0 0.55"/><axis xyz="0 0 1"/>
  </joint>
  <link name="rotor_z">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="6"/>
      <inertia ixx="0.104" iyy="0.104" izz="0.2" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin rpy="0 0 0"/><geometry><cylinder radius="0.2" length="0.08"/></geometry><material name="steel"/></visual>
  </link>
</robot>
