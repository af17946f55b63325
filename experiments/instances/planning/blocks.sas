begin_version
3
end_version
begin_metric
1
end_metric
10
begin_variable
var0
-1
5
on(block0, table)
on(block0, block1)
on(block0, block2)
on(block0, block3)
on(block0, block4)
end_variable
begin_variable
var1
-1
5
on(block1, block0)
on(block1, table)
on(block1, block2)
on(block1, block3)
on(block1, block4)
end_variable
begin_variable
var2
-1
5
on(block2, block0)
on(block2, block1)
on(block2, table)
on(block2, block3)
on(block2, block4)
end_variable
begin_variable
var3
-1
5
on(block3, block0)
on(block3, block1)
on(block3, block2)
on(block3, table)
on(block3, block4)
end_variable
begin_variable
var4
-1
5
on(block4, block0)
on(block4, block1)
on(block4, block2)
on(block4, block3)
on(block4, table)
end_variable
begin_variable
var5
-1
2
clear(block0)
covered(block0)
end_variable
begin_variable
var6
-1
2
clear(block1)
covered(block1)
end_variable
begin_variable
var7
-1
2
clear(block2)
covered(block2)
end_variable
begin_variable
var8
-1
2
clear(block3)
covered(block3)
end_variable
begin_variable
var9
-1
2
clear(block4)
covered(block4)
end_variable
0
begin_state
0
2
0
1
4
1
1
1
0
0
end_state
begin_goal
5
0 1
1 1
2 4
3 2
4 4
end_goal
100
begin_operator
move block0 table block1
1
5 0
2
0 0 0 1
0 6 0 1
1
end_operator
begin_operator
move block0 table block2
1
5 0
2
0 0 0 2
0 7 0 1
1
end_operator
begin_operator
move block0 table block3
1
5 0
2
0 0 0 3
0 8 0 1
1
end_operator
begin_operator
move block0 table block4
1
5 0
2
0 0 0 4
0 9 0 1
1
end_operator
begin_operator
move block0 block1 table
1
5 0
2
0 0 1 0
0 6 -1 0
1
end_operator
begin_operator
move block0 block1 block2
1
5 0
3
0 0 1 2
0 6 -1 0
0 7 0 1
1
end_operator
begin_operator
move block0 block1 block3
1
5 0
3
0 0 1 3
0 6 -1 0
0 8 0 1
1
end_operator
begin_operator
move block0 block1 block4
1
5 0
3
0 0 1 4
0 6 -1 0
0 9 0 1
1
end_operator
begin_operator
move block0 block2 table
1
5 0
2
0 0 2 0
0 7 -1 0
1
end_operator
begin_operator
move block0 block2 block1
1
5 0
3
0 0 2 1
0 7 -1 0
0 6 0 1
1
end_operator
begin_operator
move block0 block2 block3
1
5 0
3
0 0 2 3
0 7 -1 0
0 8 0 1
1
end_operator
begin_operator
move block0 block2 block4
1
5 0
3
0 0 2 4
0 7 -1 0
0 9 0 1
1
end_operator
begin_operator
move block0 block3 table
1
5 0
2
0 0 3 0
0 8 -1 0
1
end_operator
begin_operator
move block0 block3 block1
1
5 0
3
0 0 3 1
0 8 -1 0
0 6 0 1
1
end_operator
begin_operator
move block0 block3 block2
1
5 0
3
0 0 3 2
0 8 -1 0
0 7 0 1
1
end_operator
begin_operator
move block0 block3 block4
1
5 0
3
0 0 3 4
0 8 -1 0
0 9 0 1
1
end_operator
begin_operator
move block0 block4 table
1
5 0
2
0 0 4 0
0 9 -1 0
1
end_operator
begin_operator
move block0 block4 block1
1
5 0
3
0 0 4 1
0 9 -1 0
0 6 0 1
1
end_operator
begin_operator
move block0 block4 block2
1
5 0
3
0 0 4 2
0 9 -1 0
0 7 0 1
1
end_operator
begin_operator
move block0 block4 block3
1
5 0
3
0 0 4 3
0 9 -1 0
0 8 0 1
1
end_operator
begin_operator
move block1 block0 table
1
6 0
2
0 1 0 1
0 5 -1 0
1
end_operator
begin_operator
move block1 block0 block2
1
6 0
3
0 1 0 2
0 5 -1 0
0 7 0 1
1
end_operator
begin_operator
move block1 block0 block3
1
6 0
3
0 1 0 3
0 5 -1 0
0 8 0 1
1
end_operator
begin_operator
move block1 block0 block4
1
6 0
3
0 1 0 4
0 5 -1 0
0 9 0 1
1
end_operator
begin_operator
move block1 table block0
1
6 0
2
0 1 1 0
0 5 0 1
1
end_operator
begin_operator
move block1 table block2
1
6 0
2
0 1 1 2
0 7 0 1
1
end_operator
begin_operator
move block1 table block3
1
6 0
2
0 1 1 3
0 8 0 1
1
end_operator
begin_operator
move block1 table block4
1
6 0
2
0 1 1 4
0 9 0 1
1
end_operator
begin_operator
move block1 block2 block0
1
6 0
3
0 1 2 0
0 7 -1 0
0 5 0 1
1
end_operator
begin_operator
move block1 block2 table
1
6 0
2
0 1 2 1
0 7 -1 0
1
end_operator
begin_operator
move block1 block2 block3
1
6 0
3
0 1 2 3
0 7 -1 0
0 8 0 1
1
end_operator
begin_operator
move block1 block2 block4
1
6 0
3
0 1 2 4
0 7 -1 0
0 9 0 1
1
end_operator
begin_operator
move block1 block3 block0
1
6 0
3
0 1 3 0
0 8 -1 0
0 5 0 1
1
end_operator
begin_operator
move block1 block3 table
1
6 0
2
0 1 3 1
0 8 -1 0
1
end_operator
begin_operator
move block1 block3 block2
1
6 0
3
0 1 3 2
0 8 -1 0
0 7 0 1
1
end_operator
begin_operator
move block1 block3 block4
1
6 0
3
0 1 3 4
0 8 -1 0
0 9 0 1
1
end_operator
begin_operator
move block1 block4 block0
1
6 0
3
0 1 4 0
0 9 -1 0
0 5 0 1
1
end_operator
begin_operator
move block1 block4 table
1
6 0
2
0 1 4 1
0 9 -1 0
1
end_operator
begin_operator
move block1 block4 block2
1
6 0
3
0 1 4 2
0 9 -1 0
0 7 0 1
1
end_operator
begin_operator
move block1 block4 block3
1
6 0
3
0 1 4 3
0 9 -1 0
0 8 0 1
1
end_operator
begin_operator
move block2 block0 block1
1
7 0
3
0 2 0 1
0 5 -1 0
0 6 0 1
1
end_operator
begin_operator
move block2 block0 table
1
7 0
2
0 2 0 2
0 5 -1 0
1
end_operator
begin_operator
move block2 block0 block3
1
7 0
3
0 2 0 3
0 5 -1 0
0 8 0 1
1
end_operator
begin_operator
move block2 block0 block4
1
7 0
3
0 2 0 4
0 5 -1 0
0 9 0 1
1
end_operator
begin_operator
move block2 block1 block0
1
7 0
3
0 2 1 0
0 6 -1 0
0 5 0 1
1
end_operator
begin_operator
move block2 block1 table
1
7 0
2
0 2 1 2
0 6 -1 0
1
end_operator
begin_operator
move block2 block1 block3
1
7 0
3
0 2 1 3
0 6 -1 0
0 8 0 1
1
end_operator
begin_operator
move block2 block1 block4
1
7 0
3
0 2 1 4
0 6 -1 0
0 9 0 1
1
end_operator
begin_operator
move block2 table block0
1
7 0
2
0 2 2 0
0 5 0 1
1
end_operator
begin_operator
move block2 table block1
1
7 0
2
0 2 2 1
0 6 0 1
1
end_operator
begin_operator
move block2 table block3
1
7 0
2
0 2 2 3
0 8 0 1
1
end_operator
begin_operator
move block2 table block4
1
7 0
2
0 2 2 4
0 9 0 1
1
end_operator
begin_operator
move block2 block3 block0
1
7 0
3
0 2 3 0
0 8 -1 0
0 5 0 1
1
end_operator
begin_operator
move block2 block3 block1
1
7 0
3
0 2 3 1
0 8 -1 0
0 6 0 1
1
end_operator
begin_operator
move block2 block3 table
1
7 0
2
0 2 3 2
0 8 -1 0
1
end_operator
begin_operator
move block2 block3 block4
1
7 0
3
0 2 3 4
0 8 -1 0
0 9 0 1
1
end_operator
begin_operator
move block2 block4 block0
1
7 0
3
0 2 4 0
0 9 -1 0
0 5 0 1
1
end_operator
begin_operator
move block2 block4 block1
1
7 0
3
0 2 4 1
0 9 -1 0
0 6 0 1
1
end_operator
begin_operator
move block2 block4 table
1
7 0
2
0 2 4 2
0 9 -1 0
1
end_operator
begin_operator
move block2 block4 block3
1
7 0
3
0 2 4 3
0 9 -1 0
0 8 0 1
1
end_operator
begin_operator
move block3 block0 block1
1
8 0
3
0 3 0 1
0 5 -1 0
0 6 0 1
1
end_operator
begin_operator
move block3 block0 block2
1
8 0
3
0 3 0 2
0 5 -1 0
0 7 0 1
1
end_operator
begin_operator
move block3 block0 table
1
8 0
2
0 3 0 3
0 5 -1 0
1
end_operator
begin_operator
move block3 block0 block4
1
8 0
3
0 3 0 4
0 5 -1 0
0 9 0 1
1
end_operator
begin_operator
move block3 block1 block0
1
8 0
3
0 3 1 0
0 6 -1 0
0 5 0 1
1
end_operator
begin_operator
move block3 block1 block2
1
8 0
3
0 3 1 2
0 6 -1 0
0 7 0 1
1
end_operator
begin_operator
move block3 block1 table
1
8 0
2
0 3 1 3
0 6 -1 0
1
end_operator
begin_operator
move block3 block1 block4
1
8 0
3
0 3 1 4
0 6 -1 0
0 9 0 1
1
end_operator
begin_operator
move block3 block2 block0
1
8 0
3
0 3 2 0
0 7 -1 0
0 5 0 1
1
end_operator
begin_operator
move block3 block2 block1
1
8 0
3
0 3 2 1
0 7 -1 0
0 6 0 1
1
end_operator
begin_operator
move block3 block2 table
1
8 0
2
0 3 2 3
0 7 -1 0
1
end_operator
begin_operator
move block3 block2 block4
1
8 0
3
0 3 2 4
0 7 -1 0
0 9 0 1
1
end_operator
begin_operator
move block3 table block0
1
8 0
2
0 3 3 0
0 5 0 1
1
end_operator
begin_operator
move block3 table block1
1
8 0
2
0 3 3 1
0 6 0 1
1
end_operator
begin_operator
move block3 table block2
1
8 0
2
0 3 3 2
0 7 0 1
1
end_operator
begin_operator
move block3 table block4
1
8 0
2
0 3 3 4
0 9 0 1
1
end_operator
begin_operator
move block3 block4 block0
1
8 0
3
0 3 4 0
0 9 -1 0
0 5 0 1
1
end_operator
begin_operator
move block3 block4 block1
1
8 0
3
0 3 4 1
0 9 -1 0
0 6 0 1
1
end_operator
begin_operator
move block3 block4 block2
1
8 0
3
0 3 4 2
0 9 -1 0
0 7 0 1
1
end_operator
begin_operator
move block3 block4 table
1
8 0
2
0 3 4 3
0 9 -1 0
1
end_operator
begin_operator
move block4 block0 block1
1
9 0
3
0 4 0 1
0 5 -1 0
0 6 0 1
1
end_operator
begin_operator
move block4 block0 block2
1
9 0
3
0 4 0 2
0 5 -1 0
0 7 0 1
1
end_operator
begin_operator
move block4 block0 block3
1
9 0
3
0 4 0 3
0 5 -1 0
0 8 0 1
1
end_operator
begin_operator
move block4 block0 table
1
9 0
2
0 4 0 4
0 5 -1 0
1
end_operator
begin_operator
move block4 block1 block0
1
9 0
3
0 4 1 0
0 6 -1 0
0 5 0 1
1
end_operator
begin_operator
move block4 block1 block2
1
9 0
3
0 4 1 2
0 6 -1 0
0 7 0 1
1
end_operator
begin_operator
move block4 block1 block3
1
9 0
3
0 4 1 3
0 6 -1 0
0 8 0 1
1
end_operator
begin_operator
move block4 block1 table
1
9 0
2
0 4 1 4
0 6 -1 0
1
end_operator
begin_operator
move block4 block2 block0
1
9 0
3
0 4 2 0
0 7 -1 0
0 5 0 1
1
end_operator
begin_operator
move block4 block2 block1
1
9 0
3
0 4 2 1
0 7 -1 0
0 6 0 1
1
end_operator
begin_operator
move block4 block2 block3
1
9 0
3
0 4 2 3
0 7 -1 0
0 8 0 1
1
end_operator
begin_operator
move block4 block2 table
1
9 0
2
0 4 2 4
0 7 -1 0
1
end_operator
begin_operator
move block4 block3 block0
1
9 0
3
0 4 3 0
0 8 -1 0
0 5 0 1
1
end_operator
begin_operator
move block4 block3 block1
1
9 0
3
0 4 3 1
0 8 -1 0
0 6 0 1
1
end_operator
begin_operator
move block4 block3 block2
1
9 0
3
0 4 3 2
0 8 -1 0
0 7 0 1
1
end_operator
begin_operator
move block4 block3 table
1
9 0
2
0 4 3 4
0 8 -1 0
1
end_operator
begin_operator
move block4 table block0
1
9 0
2
0 4 4 0
0 5 0 1
1
end_operator
begin_operator
move block4 table block1
1
9 0
2
0 4 4 1
0 6 0 1
1
end_operator
begin_operator
move block4 table block2
1
9 0
2
0 4 4 2
0 7 0 1
1
end_operator
begin_operator
move block4 table block3
1
9 0
2
0 4 4 3
0 8 0 1
1
end_operator
0
