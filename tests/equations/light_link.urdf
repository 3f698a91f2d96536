<robot name="light link">
  <link name="stand"/>
  <link name="light">
    <inertial><mass value="3e-9"/><inertia ixx="3e-9" ixy="0" ixz="0" iyy="3e-9" iyz="0" izz="3e-9"/></inertial>
  </link>
  <link name="wheel">
    <inertial><mass value="1"/><inertia ixx="1" ixy="0" ixz="0" iyy="0.6" iyz="0" izz="0.6"/></inertial>
  </link>
  <joint name="a" type="continuous"><parent link="stand"/><child link="light"/></joint>
  <joint name="b" type="continuous"><parent link="light"/><child link="wheel"/><mimic joint="a" multiplier="0.3"/></joint>
</robot>
