"""The standard mazes of the classifier system literature.

Woods1 and Woods2 are Wilson's, Maze4 to Maze10 Lanzi's, Woods14 Cliff and Ross's, MazeF4
Stolzmann's, Woods101 McCallum's, and Woods101.5 and Woods102 Lanzi and Wilson's.
"""

LAYOUTS = {
    "woods1": """
        .....
        .....
        OOF..
        OOO..
        OOO..
    """,
    "woods2": """
        ..............................
        .QQF..QQF..OQF..QQG..OQG..OQF.
        .OOO..QOO..OQO..OOQ..QQO..QQQ.
        .OOQ..OQQ..OQQ..QQO..OOO..QQO.
        ..............................
        ..............................
        .QOF..QOG..QOF..OOF..OOG..QOG.
        .QQO..QOO..OOO..OQO..QQO..QOO.
        .QQQ..OOO..OQO..QOQ..QOQ..OQO.
        ..............................
        ..............................
        .QOG..QOF..OOG..OQF..OOG..OOF.
        .OOQ..OQQ..QQO..OQQ..QQO..OQQ.
        .QQO..OOO..OQO..OOQ..OQQ..QQQ.
        ..............................
    """,
    "maze4": """
        OOOOOOOO
        O..O..FO
        OO..O..O
        OO.O..OO
        O......O
        OO.O...O
        O....O.O
        OOOOOOOO
    """,
    "maze5": """
        OOOOOOOOO
        O......FO
        O..O.OO.O
        O.O.....O
        O...OO..O
        O.O.O..OO
        O.O..O..O
        O.....O.O
        OOOOOOOOO
    """,
    "maze6": """
        OOOOOOOOO
        O.....OFO
        O..O.OO.O
        O.O.....O
        O...OO..O
        O.O.O..OO
        O.O.....O
        O.....O.O
        OOOOOOOOO
    """,
    "woods14": """
        OOOOOOOOOOOOOO
        OO...OOOO.OO.O
        O.OOO.OO.O.O.O
        O.OOO.O.OOO.OO
        OFOOO.OO.OOOOO
        OOOOOO..OOOOOO
        OOOOOOOOOOOOOO
    """,
    "mazef4": """
        OOOOOOO
        O....FO
        O.OOOOO
        O....OO
        O.OOOOO
        OOOOOOO
    """,
    "woods101": """
        OOOOOOO
        O.....O
        O.O.O.O
        O.OFO.O
        OOOOOOO
    """,
    "woods101.5": """
        OOOOOOO
        O.OFO.O
        O.O.O.O
        OO.O.OO
        O.O.O.O
        OOOOOOO
        O.O.O.O
        OO.O.OO
        O.O.O.O
        O.OFO.O
        OOOOOOO
    """,
    "woods102": """
        OOOOOOO
        O.OFO.O
        O.O.O.O
        O.....O
        O.O.O.O
        OOOOOOO
        O.O.O.O
        O.....O
        O.O.O.O
        O.OFO.O
        OOOOOOO
    """,
    "maze7": """
        OOOOO
        O...O
        O.O.O
        O.O.O
        O.O.O
        OFOOO
        OOOOO
    """,
    "maze10": """
        OOOOOOOOO
        O.......O
        O.O.O.O.O
        O.O.O.O.O
        O.OFO.O.O
        OOOOOOOOO
    """,
}
