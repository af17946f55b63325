begin_version
3
end_version
begin_metric
1
end_metric
6
begin_variable
lamp0
-1
2
Atom off(lamp0)
Atom lit(lamp0)
end_variable
begin_variable
lamp1
-1
2
Atom off(lamp1)
Atom lit(lamp1)
end_variable
begin_variable
lamp2
-1
2
Atom off(lamp2)
Atom lit(lamp2)
end_variable
begin_variable
gloomy
0
2
NegatedAtom gloomy()
Atom gloomy()
end_variable
begin_variable
bright
1
2
NegatedAtom bright()
Atom bright()
end_variable
begin_variable
book
-1
2
Atom unread(book)
Atom read(book)
end_variable
0
begin_state
0
0
0
0
0
0
end_state
begin_goal
2
0 0
5 1
end_goal
4
begin_operator
press left
0
4
1 0 0 0 -1 1
1 0 1 0 -1 0
1 1 0 1 -1 1
1 1 1 1 -1 0
2
end_operator
begin_operator
press middle
0
2
1 1 0 1 -1 1
1 1 1 1 -1 0
5
end_operator
begin_operator
press right
0
4
1 1 0 1 -1 1
1 1 1 1 -1 0
1 2 0 2 -1 1
1 2 1 2 -1 0
3
end_operator
begin_operator
read book
1
4 1
1
0 5 0 1
1
end_operator
4
begin_rule
1
0 0
3 0 1
end_rule
begin_rule
1
1 0
3 0 1
end_rule
begin_rule
1
2 0
3 0 1
end_rule
begin_rule
1
3 0
4 0 1
end_rule
