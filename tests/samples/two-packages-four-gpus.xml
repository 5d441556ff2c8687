<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
 <object type="Machine" os_index="0" cpuset="0xffff" complete_cpuset="0xffff" nodeset="0x3" complete_nodeset="0x3" allowed_cpuset="0xffff" allowed_nodeset="0x3">
  <object type="Package" os_index="0" cpuset="0xff" complete_cpuset="0xff" nodeset="0x1" complete_nodeset="0x1">
   <object type="NUMANode" os_index="0" cpuset="0xff" complete_cpuset="0xff" nodeset="0x1" complete_nodeset="0x1" local_memory="68719476736"/>
   <object type="Core" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1">
    <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
    <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
   </object>
   <object type="Core" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x1" complete_nodeset="0x1">
    <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x1" complete_nodeset="0x1"/>
    <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x1" complete_nodeset="0x1"/>
   </object>
   <object type="Core" os_index="2" cpuset="0x30" complete_cpuset="0x30" nodeset="0x1" complete_nodeset="0x1">
    <object type="PU" os_index="4" cpuset="0x10" complete_cpuset="0x10" nodeset="0x1" complete_nodeset="0x1"/>
    <object type="PU" os_index="5" cpuset="0x20" complete_cpuset="0x20" nodeset="0x1" complete_nodeset="0x1"/>
   </object>
   <object type="Core" os_index="3" cpuset="0xc0" complete_cpuset="0xc0" nodeset="0x1" complete_nodeset="0x1">
    <object type="PU" os_index="6" cpuset="0x40" complete_cpuset="0x40" nodeset="0x1" complete_nodeset="0x1"/>
    <object type="PU" os_index="7" cpuset="0x80" complete_cpuset="0x80" nodeset="0x1" complete_nodeset="0x1"/>
   </object>
   <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[1a-1b]">
    <object type="PCIDev" pci_busid="0000:1a:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1" pci_link_speed="0.000000"/>
    <object type="PCIDev" pci_busid="0000:1b:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1" pci_link_speed="0.000000"/>
   </object>
  </object>
  <object type="Package" os_index="1" cpuset="0xff00" complete_cpuset="0xff00" nodeset="0x2" complete_nodeset="0x2">
   <object type="NUMANode" os_index="1" cpuset="0xff00" complete_cpuset="0xff00" nodeset="0x2" complete_nodeset="0x2" local_memory="68719476736"/>
   <object type="Core" os_index="4" cpuset="0x300" complete_cpuset="0x300" nodeset="0x2" complete_nodeset="0x2">
    <object type="PU" os_index="8" cpuset="0x100" complete_cpuset="0x100" nodeset="0x2" complete_nodeset="0x2"/>
    <object type="PU" os_index="9" cpuset="0x200" complete_cpuset="0x200" nodeset="0x2" complete_nodeset="0x2"/>
   </object>
   <object type="Core" os_index="5" cpuset="0xc00" complete_cpuset="0xc00" nodeset="0x2" complete_nodeset="0x2">
    <object type="PU" os_index="10" cpuset="0x400" complete_cpuset="0x400" nodeset="0x2" complete_nodeset="0x2"/>
    <object type="PU" os_index="11" cpuset="0x800" complete_cpuset="0x800" nodeset="0x2" complete_nodeset="0x2"/>
   </object>
   <object type="Core" os_index="6" cpuset="0x3000" complete_cpuset="0x3000" nodeset="0x2" complete_nodeset="0x2">
    <object type="PU" os_index="12" cpuset="0x1000" complete_cpuset="0x1000" nodeset="0x2" complete_nodeset="0x2"/>
    <object type="PU" os_index="13" cpuset="0x2000" complete_cpuset="0x2000" nodeset="0x2" complete_nodeset="0x2"/>
   </object>
   <object type="Core" os_index="7" cpuset="0xc000" complete_cpuset="0xc000" nodeset="0x2" complete_nodeset="0x2">
    <object type="PU" os_index="14" cpuset="0x4000" complete_cpuset="0x4000" nodeset="0x2" complete_nodeset="0x2"/>
    <object type="PU" os_index="15" cpuset="0x8000" complete_cpuset="0x8000" nodeset="0x2" complete_nodeset="0x2"/>
   </object>
   <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[9a-9b]">
    <object type="PCIDev" pci_busid="0000:9a:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1" pci_link_speed="0.000000"/>
    <object type="PCIDev" pci_busid="0000:9b:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1" pci_link_speed="0.000000"/>
   </object>
  </object>
 </object>
</topology>
