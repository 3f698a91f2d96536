<?xml version="1.0"?>
<!-- Each joint hangs a body of 2 kg from the root, so that its motion has a closed form. -->
<robot name="joints">
  <link name="root">
    <inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="bob">
    <inertial><origin xyz="1 0 0"/><mass value="2"/><inertia ixx="1" iyy="2" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><sphere radius="0.1"/></geometry></visual>
  </link>
  <link name="wheel">
    <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="gear">
    <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="carriage"/>
  <link name="load">
    <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="puck">
    <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="stone">
    <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="swing" type="revolute">
    <parent link="root"/><child link="bob"/><axis xyz="0 1 0"/><limit lower="-1" upper="1" effort="1" velocity="1"/>
  </joint>
  <joint name="spin" type="continuous"><parent link="root"/><child link="wheel"/><axis xyz="0 0 1"/></joint>
  <joint name="geared" type="continuous">
    <parent link="root"/><child link="gear"/><axis xyz="0 0 1"/><mimic joint="spin" multiplier="2" offset="0.5"/>
  </joint>
  <joint name="lift" type="prismatic">
    <parent link="root"/><child link="carriage"/><origin rpy="0 -1.5707963267948966 0"/><dynamics damping="4"/>
    <limit lower="-1" upper="1" effort="1" velocity="1"/>
  </joint>
  <joint name="bolt" type="fixed"><parent link="carriage"/><child link="load"/><origin xyz="0 1 0"/></joint>
  <joint name="table" type="planar"><parent link="root"/><child link="puck"/><axis xyz="0 0 1"/></joint>
  <joint name="loose" type="floating"><parent link="root"/><child link="stone"/></joint>
</robot>
