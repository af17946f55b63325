//! Files as people have them: published variants of the formats, neighbouring formats, and files with a bad instance.

use crate::support::program::{Object, Scratch, distinct};

const MAP: &str = "type octile\nheight 2\nwidth 4\nmap\n.T..\n....\n";
const AROUND_THE_TREE: f64 = 4.41421356;
const FAMILY: &str = ">one\nHEAGAWGHEE\n>two\nPAWHEAE\n";
const TASK: &str = include_str!("../../experiments/instances/planning/lamps.sas");

/// The rows, and what was printed on standard error.
fn solve(scratch: &Scratch, arguments: &str) -> (Vec<Object>, String) {
    let reply = scratch.run(&format!("solve {arguments} --format json")).exits(0);
    (reply.objects(), reply.errors)
}

#[track_caller]
fn costs(scratch: &Scratch, arguments: &str) -> Vec<f64> {
    solve(scratch, arguments).0.iter().map(|row| row.number("cost")).collect()
}

fn scenario(map: &str) -> String {
    format!("version 1\n0\t{map}\t4\t2\t0\t0\t3\t0\t4.41421\n")
}

#[test]
fn pir_titles_are_no_residues() {
    let scratch = Scratch::new();
    for pir in [
        ">P1;one\nfirst test entry\nHEAGAWGHEE*\n>P1;two\nlast test entry\nPAWHEAE*\n",
        ">P1;one\n\nHEAGA\nWGHEE\n*\nC;Species: none\n>F1;two\nTITLE\nPAW-HEAE*\n",
        ">P1;one\nsequence:one:1::10\nHEAGAWGHEE\n>P1;two\nPAWHEAE\n",
        "C; a comment\n>P1;one\nhemoglobin\nHEAGAWGHEE*\n>P1;two\nPAWHEAE\n*\n",
        ">p1;one\nHEAGA\nWGHEE*\n>N1;size=3\nPAW\nHEAE\n",
        FAMILY,
    ] {
        assert_eq!(costs(scratch.write("a.pir", pir), "a.pir"), [171.0], "{pir}");
    }
    scratch
        .write("a.fa", ">P1;one\nHEAGA\nWGHEE\n>two\nPAWHEAE\n")
        .run("solve a.fa")
        .refuses("a.fa:1: this is named as in PIR");
    for (text, cause) in [
        (">P1;one\nHEAGA\nWGHEE*\n>two\nPAWHEAE\n", "a.fa:1: this is named as in PIR"),
        (">P1;one\na title\nHEAGA*\nP1;two\nPAW*\n>three\nPAW\n", "a.fa:4: one goes on after the *"),
    ] {
        scratch.write("a.fa", text).run("solve a.fa").refuses(cause);
    }
}

#[test]
fn a_bad_rotation_case_never_shifts_the_later_ones() {
    let (scratch, case) = (Scratch::new(), "1 1 1 1 3 2 3 2 3 1 3 2 2 3 1 2 2 2 3 1 2 1 3 3");
    let line = "a.txt --domain rotation --invalid-instances skip";
    for bad in [format!("{case} 3"), format!("stray {case}"), case[2..].to_owned()] {
        assert_eq!(costs(scratch.write("a.txt", format!("{bad}\n{case}\n{case}\n0\n")), line), [2.0, 2.0]);
        let wrapped = format!("{bad} {case} {case}").replace(' ', "\n");
        scratch.write("a.txt", wrapped).run(&format!("solve {line}")).refuses("a.txt:");
    }
}

#[test]
fn grids_may_be_numbered_from_zero() {
    let grids = "0\n1 2 5\n3 4 0\n6 7 8\n1\n1 0 2\n3 4 5\n6 7 8\n";
    assert_eq!(costs(Scratch::new().write("a.txt", grids), "a.txt"), [3.0, 1.0]);
}

#[test]
fn doubtful_scoring_gets_a_warning_and_the_same_cost() {
    let scratch = Scratch::new();
    assert_eq!(solve(scratch.write("a.fa", FAMILY), "a.fa").1, "");
    for bases in ["ACGT", "acgu"] {
        let (_, errors) = solve(
            scratch.write("dna.fa", format!(">a\n{}\n>b\n{}\n", bases.repeat(3), bases.repeat(2))),
            "dna.fa",
        );
        assert!(
            errors.contains("warning: dna.fa:1: this looks like DNA") && errors.contains("--matrix"),
            "{errors}"
        );
    }
    let (rows, errors) =
        solve(scratch.write("same.fa", ">a\nHEAGAWGHEE\n>b\nHEAGAWGHEE\n"), "same.fa --gap-cost 4");
    assert!(errors.contains("more than two gaps") && errors.contains("add 17 to a gap penalty"), "{errors}");
    assert_eq!(rows[0]["cost"], 18 * 4);

    scratch.write("own.toml", "[[instances]]\ninput = 'dna.fa'").run("run own.toml").exits(0);
    assert!(scratch.read("results/own/notices.csv").contains("this looks like DNA"));
}

#[test]
fn rare_residues_are_scored_as_unknown_ones() {
    let scratch = Scratch::new();
    let expected = costs(scratch.write("x.fa", ">a\nHEAGXWGHEE\n>b\nPAWHXAE\n"), "x.fa");
    let (rows, errors) = solve(scratch.write("u.fa", ">a\nHEAGUWGHEE\n>b\nPAWHOAE\n"), "u.fa");
    assert_eq!([rows[0].number("cost")], expected[..]);
    assert!(errors.contains("no U, so that is scored as X") && errors.contains("no O"), "{errors}");
}

#[test]
fn whole_scores_may_have_decimals() {
    let scratch = Scratch::new();
    let matrix = "   A    C    *\nA  2.0 -2.0 -7.0\nC -2.00 12. -7.0\n* -7.0 -7.0  1.0\n";
    scratch.write("a.fa", ">a\nAC\n>b\nC\n").write("matrix.txt", matrix);
    // C against C costs nothing, and A against a gap 12 + 7.
    assert_eq!(costs(&scratch, "a.fa --matrix matrix.txt"), [19.0]);
    scratch
        .write("matrix.txt", matrix.replace("12.", "1.5"))
        .run("solve a.fa --matrix matrix.txt")
        .refuses("matrix.txt:3: a score is a whole");
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let scratch = Scratch::new();
    for (name, text, cause) in [
        (
            "a.aln",
            "CLUSTAL W (1.83) multiple sequence alignment\n\none   HEAG\ntwo   --PA\n",
            "a Clustal alignment; parsearch reads sequences in FASTA",
        ),
        ("a.fa", "CLUSTAL O(1.2.4) multiple sequence alignment\n\none   HEAG\n", "a Clustal alignment"),
        (
            "a.msf",
            "\n a.msf  MSF: 10  Type: P  Check: 1234 ..\n Name: one\n//\none HEAG\n",
            "an MSF alignment",
        ),
        ("a.sto", "# STOCKHOLM 1.0\none HEAG\ntwo --PA\n//\n", "a Stockholm alignment"),
        ("a.phy", " 2 10\none       HEAGAWGHEE\ntwo       --PAW-HEAE\n", "a PHYLIP alignment"),
        ("a.fq", "@read\nACGT\n+\nIIII\n", "a FASTQ file"),
        ("a.3dmap", "voxel 4 4 4\n1 1 1\n", "a voxel map in three dimensions; parsearch reads Moving AI"),
        ("a.3dscen", "version 1\na.3dmap\n1 1 1 2 2 2 1.73 1.0\n", "a scenario file for a voxel map"),
    ] {
        scratch
            .write(name, text)
            .run(&format!("solve {name}"))
            .refuses(&format!("error: {name}: this is {cause}"));
    }
    scratch.write("notes.md", "Dear reader,\nthese are my notes on page 3.\nThat is all.\n");
    let reply = scratch.run("solve notes.md");
    assert!(!reply.errors.contains("is not a tile"));
    reply.refuses("notes.md: no domain recognises this file");
    scratch
        .write("typo.txt", "my boards\n1 2 5 3 4 O 6 7 8\n")
        .run("solve typo.txt")
        .refuses("typo.txt:2: \"O\" is not a tile");
}

#[test]
fn maps_are_found_where_the_published_sets_keep_them() {
    for (map, scenarios, written) in [
        ("maps/rooms/tiny.map", "scenarios/rooms/tiny.map.scen", "maps/rooms/tiny.map"),
        ("maps/rooms/tiny.map", "scenarios/rooms/tiny.map.scen", "tiny.map"),
        ("tiny.map", "scen-even/tiny-even-1.scen", "tiny.map"),
        ("set/dao-map/tiny.map", "set/dao-scen/tiny.map.scen", "maps\\dao\\tiny.map"),
    ] {
        let scratch = Scratch::new();
        // The nesting keeps the search for the map inside this test's own folder.
        scratch.write(&format!("a/b/{map}"), MAP).write(&format!("a/b/{scenarios}"), scenario(written));
        assert_eq!(costs(&scratch, &format!("a/b/{scenarios}")), [AROUND_THE_TREE], "{map}");
    }
    let scratch = Scratch::new();
    scratch.write("a/b/c/d/tiny.scen", scenario("tiny.map")).write("far/away/tiny.map", MAP);
    scratch.run("solve a/b/c/d/tiny.scen").refuses("name its folder with --map-dir");
    assert_eq!(costs(&scratch, "a/b/c/d/tiny.scen --map-dir far/away"), [AROUND_THE_TREE]);
    scratch.write("a/b/c/old/tiny.map", MAP).write("a/b/c/new/tiny.map", MAP.replace('T', "."));
    scratch.run("solve a/b/c/d/tiny.scen").refuses("are different maps of that name");
}

#[test]
fn older_scenarios_and_warehouse_maps_are_read_and_scaled_ones_refused() {
    let scratch = Scratch::new();
    scratch
        .write("tiny.map", MAP)
        .write("warehouse.map", "type octile\nheight 2\nwidth 4\nmap\nE@.S\n....\n");
    assert_eq!(costs(&scratch, "warehouse.map --start 0,0 --goal 3,0"), [AROUND_THE_TREE]);
    for seven in ["0\ttiny.map\t0\t0\t3\t0\t4.41421\n", "0 tiny.map 0 0 3 0 4.41421\n"] {
        assert_eq!(costs(scratch.write("old.scen", seven), "old.scen"), [AROUND_THE_TREE]);
    }
    scratch
        .write("cut.scen", scenario("tiny.map") + "0\ttiny.map\t4\t2\t0\t0\t3\n")
        .run("solve cut.scen")
        .refuses("cut.scen:3: this row has 7 fields");
    scratch
        .write("scaled.scen", "version 1\n0\ttiny.map\t8\t4\t0\t0\t6\t0\t0\n")
        .run("solve scaled.scen")
        .refuses("scaled map, which is not supported");
}

#[test]
fn boards_may_be_counted_or_numbered_or_give_the_blanks_goal() {
    let scratch = Scratch::new();
    let (first, second) = ("1 2 5\n3 4 0\n6 7 8\n", "1 0 2\n3 4 5\n6 7 8\n");
    for text in [
        format!("1\n{first}\n2\n{second}"),
        format!("2\n\n{first}\n{second}"),
        format!("2\n{first}{second}"),
        format!("2\n3\n{first}3\n{second}"),
        format!("3\n{first}3\n{second}"),
    ] {
        assert_eq!(costs(scratch.write("boards.txt", &text), "boards.txt"), [3.0, 1.0], "{text}");
    }
    assert_eq!(
        solve(scratch.write("boards.txt", format!("7\n{first}12\n{second}")), "boards.txt --select 12").0[0]
            ["cost"],
        1
    );
    scratch.write("boards.txt", format!("4\n{first}")).run("solve boards.txt").refuses("boards.txt:2");
    for (text, cost) in [
        ("8\n-1\n1 2 3\n4 5 6\n0 7 8\n", 2.0),
        ("8\n4\n1 2 3\n0 4 5\n6 7 8\n", 1.0),
        ("8\n0\n1 0 2\n3 4 5\n6 7 8\n", 1.0),
    ] {
        assert_eq!(costs(scratch.write("board.txt", text), "board.txt"), [cost], "{text}");
    }
    scratch
        .write("board.txt", "8\n9\n1 2 3\n4 5 6\n0 7 8\n")
        .run("solve board.txt")
        .refuses("board.txt:2: the blank's goal cell");
}

#[test]
fn an_invalid_instance_is_refused_with_the_way_to_skip_it_in_every_domain() {
    let case = "1 1 1 1 1 1 1 1 2 2 2 2 2 2 2 2 3 3 3 3 3 3 3 3\n";
    let grid = "1 0 2\n3 4 5\n6 7 8\n\n";
    let row = "0\ttiny.map\t4\t2\t0\t1\t3\t1\t3\n";
    let scratch = Scratch::new();
    scratch.write("tiny.map", MAP);
    for (name, valid, invalid, separator) in [
        ("a.txt", "1 0 2 3\n", "1 1 2 3\n".to_owned(), ""),
        ("b.txt", "1 0 2 3\n", "1 0 ? 3\n".to_owned(), ""),
        ("c.txt", grid, grid.replace('5', "4"), ""),
        ("d.txt", grid, grid.replace('5', "five"), ""),
        ("e.txt", "((1 0) (2 3))\n", "((1 0) (2 2))\n".to_owned(), ""),
        ("blocked.scen", row, row.replace("0\t1\t3", "1\t0\t3"), ""),
        ("short.scen", row, "0\ttiny.map\t4\n".to_owned(), ""),
        ("mapless.scen", row, row.replace("tiny", "a-map-that-is-nowhere"), ""),
        ("a.fa", FAMILY, FAMILY.replace('W', "7"), "//\n"),
        ("a.sas", TASK, TASK[..TASK.find("begin_goal").unwrap()].to_owned(), ""),
        ("a.in --domain rotation", case, case.replace('3', "2"), ""),
        ("b.in --domain rotation", case, case.replacen('3', "x", 1), ""),
    ] {
        let file = name.split(' ').next().unwrap();
        let cost = costs(scratch.write(file, valid), name)[0];
        scratch.write(file, [valid, &invalid, valid].join(separator));
        scratch.run(&format!("solve {name}")).refuses("--invalid-instances skip");
        let (rows, errors) = solve(&scratch, &format!("{name} --invalid-instances skip"));
        assert!(
            errors.starts_with(&format!("warning: skipped {file}:")) && errors.lines().count() == 1,
            "{errors}"
        );
        let answers: Vec<_> = rows
            .iter()
            .map(|row| (row["instance"].as_str().unwrap().chars().last().unwrap(), row.number("cost")))
            .collect();
        assert_eq!(answers, [('1', cost), ('3', cost)], "{name}");
        let last = rows[1]["instance"].as_str().unwrap();
        assert_eq!(costs(&scratch, &format!("{name} --select {last}")), [cost], "{name}");
        scratch.write(file, invalid).run(&format!("solve {name} --invalid-instances skip")).refuses(file);
    }

    scratch
        .write("set/good.fa", FAMILY)
        .write("set/empty.fa", "")
        .write("a.csv", "id,tiles\n3,1 1\n1,1 0 2 3\n");
    let config = "invalid_instances = 'skip'\n[[instances]]\ninput = 'set'\n[[instances]]\ninput = 'a.csv'";
    scratch.write("own.toml", config).run("run own.toml").exits(0);
    assert_eq!(distinct(&scratch.rows("results/own/runs.csv"), "instance"), ["1", "good"]);
    assert_eq!(scratch.read("results/own/notices.csv").matches("skipped").count(), 2);
}

#[test]
fn a_file_that_is_not_selected_never_blocks_the_run() {
    let scratch = Scratch::new();
    let eleven: String = (0..11).map(|number| format!(">s{number}\nMKV\n")).collect();
    scratch.write("set/large.tfa", eleven).write("set/small.tfa", ">a\nHEAG\n>b\nHEG\n");
    scratch.write("set/empty.tfa", "").write("set/packed.tfa", b"PK\x03\x04\0\0");
    scratch.write("set/lamps.sas", TASK).write("set/cut.sas", &TASK[..40]).write("set/lost.pddl", "(define");
    assert_eq!(costs(&scratch, "set --select small"), [61.0]);
    assert_eq!(solve(&scratch, "set --select lamps").1, "");
    for broken in ["large", "empty", "packed"] {
        scratch.run(&format!("solve set --select small,{broken}")).refuses(&format!("set/{broken}.tfa"));
    }
    scratch.write("own.toml", "[[instances]]\ninput = ['set/packed.tfa', 'set/small.tfa']\nselect = 'small'");
    scratch.run("run own.toml").exits(0);

    // Scenarios are numbered through the folder, so a file that cannot be read shifts the numbers.
    scratch
        .write("maps/tiny.map", MAP)
        .write("maps/a.scen", b"\0")
        .write("maps/b.scen", scenario("tiny.map"));
    let (rows, errors) = solve(&scratch, "maps --select 2");
    assert!(
        rows.len() == 1 && errors.contains("a.scen") && errors.contains("counts as one instance"),
        "{errors}"
    );
}

#[test]
fn an_unreadable_instance_that_the_selection_may_mean_is_not_passed_over() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "id,tiles\n11,1 0 2 3\n12,1 1 2 3\n13,1 0 2 3\n20,1 0 2 3\n20,1 0 2 3\n");
    assert_eq!(costs(&scratch, "a.csv --select 11,13"), [1.0, 1.0]);
    scratch.run("solve a.csv --select 11-13").refuses("a.csv:3");
    scratch.run("solve a.csv --select 12").refuses("a.csv:3");
    scratch.run("solve a.csv --select 20").refuses("is also used at");
}

#[test]
fn a_listed_cost_that_is_wrong_can_be_ignored() {
    let scratch = Scratch::new();
    scratch
        .write("tiny.map", MAP)
        .write("a.scen", scenario("tiny.map").replace("4.41421", "4"))
        .write("a.csv", "tiles,cost\n1 0 2 3,5\n");
    for (input, cost) in [("a.scen", AROUND_THE_TREE), ("a.csv", 1.0)] {
        assert!(scratch.run(&format!("solve {input}")).exits(1).errors.contains("--listed-costs ignore"));
        assert_eq!(costs(&scratch, &format!("{input} --listed-costs ignore")), [cost]);
    }
    assert_eq!(costs(scratch.write("a.fa", FAMILY), "a.fa --listed-costs ignore"), [171.0]);
}

#[test]
fn files_of_one_name_are_told_apart_by_their_folders() {
    let scratch = Scratch::new();
    for folder in ["x/a", "x/b", "y/b"] {
        scratch.write(&format!("{folder}/output.sas"), TASK);
    }
    for (inputs, ids) in [
        ("['x/a/output.sas', 'x/b/output.sas']", ["a/output", "b/output"]),
        ("['x/b', 'y/b']", ["x/b/output", "y/b/output"]),
        ("'x'", ["a/output", "b/output"]),
    ] {
        let _ = std::fs::remove_dir_all(scratch.path("results"));
        scratch.write("own.toml", format!("[[instances]]\ninput = {inputs}")).run("run own.toml").exits(0);
        assert_eq!(distinct(&scratch.rows("results/own/runs.csv"), "instance"), ids);
    }
    scratch
        .write("own.toml", "[[instances]]\ninput = ['x/a', 'x/a']")
        .run("run own.toml")
        .refuses("is also used");
}

#[test]
fn an_empty_name_is_refused() {
    for config in [
        "[[instances]]\nboard = '1 0 2 3'\n[[searches]]\nname = ' '",
        "\n\n[[instances]]\nname = ''\nboard = '1 0 2 3'",
    ] {
        Scratch::new().write("own.toml", config).run("run own.toml").refuses("own.toml:4: the name is empty");
    }
}
