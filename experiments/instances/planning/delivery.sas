begin_version
3
end_version
begin_metric
1
end_metric
6
begin_variable
var0
-1
4
at(truck0, town0)
at(truck0, town1)
at(truck0, town2)
at(truck0, town3)
end_variable
begin_variable
var1
-1
4
at(truck1, town0)
at(truck1, town1)
at(truck1, town2)
at(truck1, town3)
end_variable
begin_variable
var2
-1
6
at(parcel0, town0)
at(parcel0, town1)
at(parcel0, town2)
at(parcel0, town3)
in(parcel0, truck0)
in(parcel0, truck1)
end_variable
begin_variable
var3
-1
6
at(parcel1, town0)
at(parcel1, town1)
at(parcel1, town2)
at(parcel1, town3)
in(parcel1, truck0)
in(parcel1, truck1)
end_variable
begin_variable
var4
-1
6
at(parcel2, town0)
at(parcel2, town1)
at(parcel2, town2)
at(parcel2, town3)
in(parcel2, truck0)
in(parcel2, truck1)
end_variable
begin_variable
var5
-1
6
at(parcel3, town0)
at(parcel3, town1)
at(parcel3, town2)
at(parcel3, town3)
in(parcel3, truck0)
in(parcel3, truck1)
end_variable
0
begin_state
2
0
1
0
3
2
end_state
begin_goal
4
2 3
3 3
4 1
5 1
end_goal
80
begin_operator
drive truck0 town0 town1
0
1
0 0 0 1
9
end_operator
begin_operator
drive truck0 town1 town0
0
1
0 0 1 0
9
end_operator
begin_operator
drive truck1 town0 town1
0
1
0 1 0 1
9
end_operator
begin_operator
drive truck1 town1 town0
0
1
0 1 1 0
9
end_operator
begin_operator
drive truck0 town0 town3
0
1
0 0 0 3
8
end_operator
begin_operator
drive truck0 town3 town0
0
1
0 0 3 0
8
end_operator
begin_operator
drive truck1 town0 town3
0
1
0 1 0 3
8
end_operator
begin_operator
drive truck1 town3 town0
0
1
0 1 3 0
8
end_operator
begin_operator
drive truck0 town1 town2
0
1
0 0 1 2
6
end_operator
begin_operator
drive truck0 town2 town1
0
1
0 0 2 1
6
end_operator
begin_operator
drive truck1 town1 town2
0
1
0 1 1 2
6
end_operator
begin_operator
drive truck1 town2 town1
0
1
0 1 2 1
6
end_operator
begin_operator
drive truck0 town2 town3
0
1
0 0 2 3
4
end_operator
begin_operator
drive truck0 town3 town2
0
1
0 0 3 2
4
end_operator
begin_operator
drive truck1 town2 town3
0
1
0 1 2 3
4
end_operator
begin_operator
drive truck1 town3 town2
0
1
0 1 3 2
4
end_operator
begin_operator
load parcel0 truck0 town0
1
0 0
1
0 2 0 4
1
end_operator
begin_operator
unload parcel0 truck0 town0
1
0 0
1
0 2 4 0
1
end_operator
begin_operator
load parcel0 truck0 town1
1
0 1
1
0 2 1 4
1
end_operator
begin_operator
unload parcel0 truck0 town1
1
0 1
1
0 2 4 1
1
end_operator
begin_operator
load parcel0 truck0 town2
1
0 2
1
0 2 2 4
1
end_operator
begin_operator
unload parcel0 truck0 town2
1
0 2
1
0 2 4 2
1
end_operator
begin_operator
load parcel0 truck0 town3
1
0 3
1
0 2 3 4
1
end_operator
begin_operator
unload parcel0 truck0 town3
1
0 3
1
0 2 4 3
1
end_operator
begin_operator
load parcel0 truck1 town0
1
1 0
1
0 2 0 5
1
end_operator
begin_operator
unload parcel0 truck1 town0
1
1 0
1
0 2 5 0
1
end_operator
begin_operator
load parcel0 truck1 town1
1
1 1
1
0 2 1 5
1
end_operator
begin_operator
unload parcel0 truck1 town1
1
1 1
1
0 2 5 1
1
end_operator
begin_operator
load parcel0 truck1 town2
1
1 2
1
0 2 2 5
1
end_operator
begin_operator
unload parcel0 truck1 town2
1
1 2
1
0 2 5 2
1
end_operator
begin_operator
load parcel0 truck1 town3
1
1 3
1
0 2 3 5
1
end_operator
begin_operator
unload parcel0 truck1 town3
1
1 3
1
0 2 5 3
1
end_operator
begin_operator
load parcel1 truck0 town0
1
0 0
1
0 3 0 4
1
end_operator
begin_operator
unload parcel1 truck0 town0
1
0 0
1
0 3 4 0
1
end_operator
begin_operator
load parcel1 truck0 town1
1
0 1
1
0 3 1 4
1
end_operator
begin_operator
unload parcel1 truck0 town1
1
0 1
1
0 3 4 1
1
end_operator
begin_operator
load parcel1 truck0 town2
1
0 2
1
0 3 2 4
1
end_operator
begin_operator
unload parcel1 truck0 town2
1
0 2
1
0 3 4 2
1
end_operator
begin_operator
load parcel1 truck0 town3
1
0 3
1
0 3 3 4
1
end_operator
begin_operator
unload parcel1 truck0 town3
1
0 3
1
0 3 4 3
1
end_operator
begin_operator
load parcel1 truck1 town0
1
1 0
1
0 3 0 5
1
end_operator
begin_operator
unload parcel1 truck1 town0
1
1 0
1
0 3 5 0
1
end_operator
begin_operator
load parcel1 truck1 town1
1
1 1
1
0 3 1 5
1
end_operator
begin_operator
unload parcel1 truck1 town1
1
1 1
1
0 3 5 1
1
end_operator
begin_operator
load parcel1 truck1 town2
1
1 2
1
0 3 2 5
1
end_operator
begin_operator
unload parcel1 truck1 town2
1
1 2
1
0 3 5 2
1
end_operator
begin_operator
load parcel1 truck1 town3
1
1 3
1
0 3 3 5
1
end_operator
begin_operator
unload parcel1 truck1 town3
1
1 3
1
0 3 5 3
1
end_operator
begin_operator
load parcel2 truck0 town0
1
0 0
1
0 4 0 4
1
end_operator
begin_operator
unload parcel2 truck0 town0
1
0 0
1
0 4 4 0
1
end_operator
begin_operator
load parcel2 truck0 town1
1
0 1
1
0 4 1 4
1
end_operator
begin_operator
unload parcel2 truck0 town1
1
0 1
1
0 4 4 1
1
end_operator
begin_operator
load parcel2 truck0 town2
1
0 2
1
0 4 2 4
1
end_operator
begin_operator
unload parcel2 truck0 town2
1
0 2
1
0 4 4 2
1
end_operator
begin_operator
load parcel2 truck0 town3
1
0 3
1
0 4 3 4
1
end_operator
begin_operator
unload parcel2 truck0 town3
1
0 3
1
0 4 4 3
1
end_operator
begin_operator
load parcel2 truck1 town0
1
1 0
1
0 4 0 5
1
end_operator
begin_operator
unload parcel2 truck1 town0
1
1 0
1
0 4 5 0
1
end_operator
begin_operator
load parcel2 truck1 town1
1
1 1
1
0 4 1 5
1
end_operator
begin_operator
unload parcel2 truck1 town1
1
1 1
1
0 4 5 1
1
end_operator
begin_operator
load parcel2 truck1 town2
1
1 2
1
0 4 2 5
1
end_operator
begin_operator
unload parcel2 truck1 town2
1
1 2
1
0 4 5 2
1
end_operator
begin_operator
load parcel2 truck1 town3
1
1 3
1
0 4 3 5
1
end_operator
begin_operator
unload parcel2 truck1 town3
1
1 3
1
0 4 5 3
1
end_operator
begin_operator
load parcel3 truck0 town0
1
0 0
1
0 5 0 4
1
end_operator
begin_operator
unload parcel3 truck0 town0
1
0 0
1
0 5 4 0
1
end_operator
begin_operator
load parcel3 truck0 town1
1
0 1
1
0 5 1 4
1
end_operator
begin_operator
unload parcel3 truck0 town1
1
0 1
1
0 5 4 1
1
end_operator
begin_operator
load parcel3 truck0 town2
1
0 2
1
0 5 2 4
1
end_operator
begin_operator
unload parcel3 truck0 town2
1
0 2
1
0 5 4 2
1
end_operator
begin_operator
load parcel3 truck0 town3
1
0 3
1
0 5 3 4
1
end_operator
begin_operator
unload parcel3 truck0 town3
1
0 3
1
0 5 4 3
1
end_operator
begin_operator
load parcel3 truck1 town0
1
1 0
1
0 5 0 5
1
end_operator
begin_operator
unload parcel3 truck1 town0
1
1 0
1
0 5 5 0
1
end_operator
begin_operator
load parcel3 truck1 town1
1
1 1
1
0 5 1 5
1
end_operator
begin_operator
unload parcel3 truck1 town1
1
1 1
1
0 5 5 1
1
end_operator
begin_operator
load parcel3 truck1 town2
1
1 2
1
0 5 2 5
1
end_operator
begin_operator
unload parcel3 truck1 town2
1
1 2
1
0 5 5 2
1
end_operator
begin_operator
load parcel3 truck1 town3
1
1 3
1
0 5 3 5
1
end_operator
begin_operator
unload parcel3 truck1 town3
1
1 3
1
0 5 5 3
1
end_operator
0
