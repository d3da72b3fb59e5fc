use std::io::Cursor;
use std::ops::ControlFlow;

use base64::prelude::{BASE64_STANDARD, Engine};
use forkline_interchange::{ReadError, ReadLimits, read_file};
use serde_json::json;
use zip::CompressionMethod::{Deflated, Stored};

use crate::samples::*;
use crate::support::*;

fn export() -> Entries {
    let pointers = ["file-service://file-Ab1", "sediment://file_00c2", "sediment://file_gone"];
    let chats = json!([chain("Pictures", &[showing("user", &pointers)])]);
    vec![
        entry("export/conversations.json", chats.to_string()),
        entry("export/dalle-generations/file-Ab1-cat.webp", PNG),
        entry("export/file_00c2.dat", b"\xFF\xD8\xFF"),
        entry("export/chat.html", "<html>"),
        entry("export/file-Ab3Ab3Ab3Ab3Ab3Ab3Ab3A-upload.json", greeting("Upload").to_string()),
        entry("export/user.json", greeting("Personal").to_string()),
        entry("__MACOSX/export/._conversations.json", [0, 5, 22, 7]),
    ]
}

#[test]
fn images_come_with_their_real_type_and_personal_files_stay_closed() {
    let outcome = read(zip(&export()));
    let parts = &open_json(outcome.only())[0]["content"];
    assert_eq!(parts[0]["media"], json!({"url": PNG_URL, "contentType": "image/png"}));
    assert_eq!(parts[1]["media"]["url"], "data:image/jpeg;base64,/9j/");
    assert_eq!(parts[2]["text"], "[Image not imported: file_gone]");
    assert_eq!((outcome.noted("not in the export"), outcome.file_notes.len()), (1, 3));
    assert_eq!(outcome.file_notes[2], "export/user.json: a file about the account was not opened");
}

#[test]
fn a_folder_a_zip_from_windows_and_a_zip_of_parts_read_the_same() {
    let expected = read(zip(&export())).records;
    assert_eq!(read_at(folder(&export()).path()).unwrap().records, expected);
    let backslashed = export().into_iter().map(|(name, bytes)| (name.replace('/', "\\"), bytes));
    assert_eq!(read(zip(&Vec::from_iter(backslashed))).records, expected);
    let parts = [entry("part1.zip", zip(&export()[..1])), entry("part2.zip", zip(&export()[1..]))];
    assert_eq!(read(zip_by(Stored, &parts)).records, expected);
    assert_eq!(read(zip_by(Deflated, &parts)).records, expected);
    assert_eq!(read_at(folder(&parts).path()).unwrap().records, expected);
}

#[test]
fn images_are_fetched_in_any_order_from_a_large_deflated_part() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut image = || [PNG, &Vec::from_iter((0..900_000).map(|_| random.u8(..4)))].concat();
    let images = [image(), image(), image()];
    let chat = chain("t", &[showing("user", &["file-2", "file-0", "file-1"])]);
    let mut entries = vec![entry("conversations.json", chat.to_string())];
    entries
        .extend(images.iter().zip(0..).map(|(it, index)| entry(&format!("file-{index}.dat"), it)));
    let outcome = read(zip(&[entry("part.zip", zip_by(Stored, &entries))]));
    let question = outcome.only().snapshots[0].input.message.clone().unwrap();
    assert_eq!(question.content.len(), 3);
    for (part, index) in question.content.iter().zip([2, 0, 1]) {
        assert!(
            part.media.as_ref().unwrap().url.ends_with(&BASE64_STANDARD.encode(&images[index]))
        );
    }
}

#[test]
fn a_cut_zip_is_refused_and_a_cut_part_costs_only_itself() {
    let whole = zip(&export());
    let cut = &whole[..whole.len() / 2];
    assert!(refusal(cut).contains("the zip is cut short"));
    let outcome = read(zip_by(Stored, &[entry("a.zip", cut), entry("b.zip", &whole)]));
    assert_eq!((outcome.titles(), outcome.failures.len()), (vec!["Pictures"], 1));
    assert!(outcome.failures[0].starts_with("a.zip: "));
}

#[test]
fn the_limits_on_the_whole_input_refuse_it() {
    let (bytes, limits) = (zip(&export()), ReadLimits::default());
    let few_files = read_with(&bytes, ReadLimits { files: 3, ..limits });
    assert!(matches!(few_files, Err(ReadError::TooManyFiles(3))));
    let spaces = zip(&[entry("conversations.json", " ".repeat(1_000_001))]);
    let error = read_with(spaces, ReadLimits { total_bytes: 1_000_000, ..limits }).unwrap_err();
    assert_eq!(error.to_string(), "the input is larger than the limit of 1 MB, once unpacked");
}

#[test]
fn an_image_past_the_limit_leaves_its_conversation_whole() {
    let mut entries = export();
    entries[1].1.resize(5000, 0);
    let limits = ReadLimits { conversation_bytes: 5000, ..ReadLimits::default() };
    let outcome = read_with(zip(&entries), limits).unwrap();
    assert_eq!((outcome.titles(), outcome.noted("past the limit")), (vec!["Pictures"], 1));
}

#[test]
fn a_conversation_is_given_before_the_rest_is_read_and_the_sink_can_stop() {
    let mut file = Cursor::new(json!(vec![greeting("t"); 3000]).to_string());
    let mut calls = 0;
    let mut stop = |_, _| {
        calls += 1;
        ControlFlow::Break(())
    };
    read_file(&mut file, ReadLimits::default(), &mut stop).unwrap();
    assert_eq!(calls, 1);
    assert!(file.position() < file.get_ref().len() as u64 / 4);
}
