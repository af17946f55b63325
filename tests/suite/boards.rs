//! Boards as people write them.

use crate::support::program::Scratch;
use parsearch::domain::tiles::Board;
use proptest::prelude::*;

/// `id:cost` for each board of `text`.
#[track_caller]
fn costs(text: &str, options: &str) -> String {
    let results = Scratch::new()
        .write("boards.txt", text)
        .run(&format!("solve boards.txt --format json {options}"))
        .exits(0)
        .objects();
    results
        .iter()
        .map(|result| format!("{}:{}", result["instance"].as_str().unwrap(), result["cost"]))
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn refused(text: &str, options: &str, message: &str) {
    Scratch::new().write("boards.txt", text).run(&format!("solve boards.txt {options}")).refuses(message);
}

#[test]
fn every_form_of_two_boards_reads_alike() {
    let forms = [
        "1 2 5 3 4 0 6 7 8\n3 1 2 0 4 5 6 7 8\n",
        "\u{feff}My boards\r\n\r\n1,2,5,3,4,0,6,7,8, # three moves\r\n3;1;2;_;4;5;6;7;8",
        "2\n1\t2\t5\t3\t4\tx\t6\t7\t8\n\"3 1 2 0 4 5 6 7 8\"\n",
        "1. 1 2 5 3 4 0 6 7 8\n2. 3 1 2 0 4 5 6 7 8\n",
        "1 2 5 3 4 0 6 7 8 3\n3 1 2 0 4 5 6 7 8 1\n",
        "1: 1 2 5 3 4 0 6 7 8 3\n2: 3 1 2 0 4 5 6 7 8 1\n",
        "125340678\n312_45678\n",
        "1 2 5 / 3 4 0 / 6 7 8\n312/045/678\n",
        "1 2 5\n3 4 0\n6 7 8\n\n03 01 02\n00 04 05\n06 07 08\n",
        "1 2 5\n3 4 0\n6 7 8\n3 1 2\n0 4 5\n6 7 8\n",
        "1 2 5\n\n3 4 0\n\n6 7 8\n\n3 1 2\n\n0 4 5\n\n6 7 8\n",
        "# sized\n3\n1 2 5\n3 4 0\n6 7 8\n3x3\n\n3 1 2\n0 4 5\n6 7 8\n",
        "3 3\n1 2 5\n3 4 0\n6 7 8\n\n3 3\n3 1 2\n0 4 5\n6 7 8\n",
        "| 1 | 2 | 5 |\n|---|---|---|\n| 3 | 4 | 0 |\n| 6 | 7 | 8 |\n\n3 1 2\n0 4 5\n6 7 8\n",
        "125\n340\n678\n\n312\n045\n678\n",
        "((1 2 5) (3 4 nil) (6 7 8) (2 3))\n((3 1 2)\n (NIL 4 5)\n (6 7 8))",
        "[[[1, 2, 5], [3, 4, 0], [6, 7, 8]], [[3, 1, 2], [0, 4, 5], [6, 7, 8]]]",
        "[[1,2,5,3,4,0,6,7,8],[3,1,2,0,4,5,6,7,8]]",
        "Exported today\n\nID;Board;Optimal\n1;1 2 5 3 4 0 6 7 8;3.0\n;;\n2;\"3;1;2;0;4;5;6;7;8\";\n",
        "id,tiles,optimal\n1.0,1 2 5 3 4 0 6 7 8,3E+00\n2.0,3 1 2 0 4 5 6 7 8,1E+00\n",
        "t0,t1,t2,t3,t4,t5,t6,t7,t8,cost\n1,2,5,3,4,0,6,7,8,3\n3,1,2,0,4,5,6,7,8,1\n",
    ];
    for text in forms {
        assert_eq!(costs(text, ""), "1:3 2:1", "{text}");
    }
}

#[test]
fn rows_give_the_shape_and_names_the_ids() {
    assert_eq!(costs("2 1\n0 3\n4 5\n", ""), "1:1");
    assert_eq!(costs("1 0 2 3\n4 5 6 7\n", ""), "1:1");
    assert_eq!(costs("easy 1 0 2 3\nharder 1 3 2 0\n", ""), "easy:1 harder:2");
    assert_eq!(costs("start_state,goal_state\n1 2 0 3,1 2 3 0\n", ""), "1:1");
    assert_eq!(costs("70 1 0 2 3\n8 1 3 2 0\n", "--select 8"), "8:2");
}

#[test]
fn burnss_format_gives_each_tiles_cell_and_its_own_goal() {
    let text = |sides| {
        format!(
            "{sides}\nstarting positions for each tile:\n3\n0\n1\n2\n4\n5\ngoal positions:\n5\n0\n1\n2\n4\n3\n"
        )
    };
    assert_eq!(costs(&text("3 2"), "--size 2x3"), "1:1");
    refused(&text("3 2"), "", "--size 3x2 or --size 2x3");
    refused(&text("3 2"), "--size 2x3 --goal snail", "has a goal of its own");
}

#[test]
fn two_readings_are_refused_until_an_option_decides() {
    let line = "2 1 3 0 2\n";
    refused(line, "", "--columns id,board or --columns board,cost");
    assert_eq!(costs(line, "--columns id,board"), "2:3");
    assert_eq!(costs(line, "--columns board,cost"), "1:2");
    refused("2 1 0 3 4 5\n", "", "--size 2x3 or 3x2");
}

#[test]
fn a_bad_board_is_named_by_line_and_cause() {
    let good = "1 0 2 3 4 5 6 7 8\n";
    refused(
        &format!("{good}\n1 0 2 3 4 5 6 7 7\n"),
        "",
        "boards.txt:3: tile 7 appears twice and tile 8 is missing",
    );
    refused(
        &format!("{good}1 0 2 3 4 5 6 7\n"),
        "",
        "boards.txt:2: a square board has 4, 9, 16 or 25 tiles, and this one has 8",
    );
    refused(&format!("{good}1 0 2 3 4 5 6 7 27\n"), "", "boards.txt:2: tile 27 is not on a 3x3 board");
    refused(&format!("{good}1 0 2 3 4 5 6 7 -8\n"), "", "boards.txt:2: \"-8\" is not a tile");
    refused(good, "--size 4x4", "boards.txt:1: a 4x4 board has 16 tiles, and this one has 9");
    refused("1 2 5\n3 0\n6 7 8\n", "", "boards.txt:2: row 2 has 2 tiles");
    refused(
        &(0..36).map(|tile| format!("{tile} ")).collect::<String>(),
        "",
        "boards.txt:1: a board has at most 25 cells",
    );
    refused("id,tiles\n\n\n7,1 0 2 2\n", "", "boards.txt:4: tile 2 appears twice");
    refused("((1 2 5) (3 4 nil) (6 7 8) (3 2))", "", "which are 2 and 3");
    refused("5 1 0 2 3\n5 1 3 2 0\n", "", "boards.txt:2: the id 5 is also used at boards.txt:1");
    refused(&"(".repeat(100_000), "", "nest at most");
    refused("12534O678\n102345678\n", "", "boards.txt:1: \"12534O678\" is not a tile");
    refused("start: 1 0 2 3\ngoal: 1 3 2 0\n", "", "boards.txt:2: a line cannot give the goal");
    refused("# nothing\n", "", "boards.txt: it holds no instance");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_a_board_or_an_error(text in r"([0-3_x][ ,/\n]?|[()\[\]#.]|é| |\n|99999999999999999999){0,14}") {
        if let Ok(board) = text.parse::<Board>() {
            let mut tiles = board.tiles().to_vec();
            tiles.sort_unstable();
            prop_assert_eq!(tiles, (0..board.size().cells() as u8).collect::<Vec<_>>());
        }
    }
}
