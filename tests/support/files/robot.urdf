<?xml version="1.0"?>
<robot name="robot" xmlns:extra="urn:extra">
  <material name="red"><color rgba="1 0 0 1"/></material>
  <link name="stand">
    <visual><geometry><mesh filename="wedge.stl"/></geometry><material name="red"/></visual>
  </link>
  <link name="upper">
    <inertial><origin xyz="1 0 0"/><mass value="3"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="2 0.1 0.1"/></geometry></visual>
  </link>
  <link name="lower">
    <inertial><origin xyz="1 0 0"/><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="gear &amp; wheel">
    <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="shoulder" type="continuous">
    <parent link="stand"/><child link="upper"/><axis xyz="0 1 0"/><dynamics damping="0.1"/>
  </joint>
  <joint name="elbow" type="continuous">
    <parent link="upper"/><child link="lower"/><origin xyz="2 0 0"/><axis xyz="0 1 0"/>
  </joint>
  <joint name="drive" type="continuous">
    <parent link="stand"/><child link="gear &amp; wheel"/><mimic joint="shoulder" multiplier="2"/>
  </joint>
</robot>
