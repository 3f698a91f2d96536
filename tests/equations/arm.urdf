<?xml version="1.0"?>
<!-- A three-joint arm with no symmetry. -->
<robot name="arm">
  <link name="trunk">
    <inertial>
      <origin xyz="0.1 0.05 0.2"/>
      <mass value="5"/>
      <inertia ixx="0.4" iyy="0.5" izz="0.3" ixy="0.02" ixz="-0.03" iyz="0.01"/>
    </inertial>
  </link>
  <link name="upper">
    <inertial>
      <origin xyz="0.2 0.05 0.2"/>
      <mass value="4"/>
      <inertia ixx="0.5" iyy="0.5" izz="0.3" ixy="0.02" ixz="-0.03" iyz="0.01"/>
    </inertial>
  </link>
  <link name="lower">
    <inertial>
      <origin xyz="0.3 0.05 0.2"/>
      <mass value="3"/>
      <inertia ixx="0.6" iyy="0.5" izz="0.3" ixy="0.02" ixz="-0.03" iyz="0.01"/>
    </inertial>
  </link>
  <link name="forearm">
    <inertial>
      <origin xyz="0.4 0.05 0.2"/>
      <mass value="2"/>
      <inertia ixx="0.7" iyy="0.5" izz="0.3" ixy="0.02" ixz="-0.03" iyz="0.01"/>
    </inertial>
  </link>
  <joint name="shoulder" type="continuous">
    <parent link="trunk"/>
    <child link="upper"/>
    <origin xyz="0.3 0.0 0.4" rpy="0.2 0 0.0"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="elbow" type="continuous">
    <parent link="upper"/>
    <child link="lower"/>
    <origin xyz="0.3 0.1 0.4" rpy="0.2 0 0.1"/>
    <axis xyz="0 1 0"/>
  </joint>
  <joint name="wrist" type="continuous">
    <parent link="lower"/>
    <child link="forearm"/>
    <origin xyz="0.3 0.2 0.4" rpy="0.2 0 0.2"/>
    <axis xyz="1 0 0"/>
  </joint>
</robot>
