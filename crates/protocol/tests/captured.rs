//! Reads exchanges that were captured from Genkit JS, and writes them again without loss.

use std::path::{Path, PathBuf};
use std::{env, fs};

use forkline_protocol::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_str, to_value};

fn head_and_body(path: &Path) -> (String, String) {
    let text = fs::read_to_string(path).unwrap();
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    (head.to_owned(), body.to_owned())
}

fn assert_round_trip<T: Serialize + DeserializeOwned>(json: &str) {
    assert_eq!(to_value(from_str::<T>(json).unwrap()).unwrap(), from_str::<Value>(json).unwrap());
}

fn assert_frames_round_trip(body: &str) {
    let sent =
        body.split_terminator("\n\n").map(|frame| from_str(frame.split_once(' ').unwrap().1));
    let sent: Vec<Value> = sent.collect::<Result<_, _>>().unwrap();
    let (mut decoder, mut read) = (FrameDecoder::default(), Vec::new());
    for byte in body.bytes() {
        decoder.feed(&[byte], |frame| read.push(to_value(frame).unwrap())).unwrap();
    }
    assert_eq!(read, sent);
}

#[test]
#[ignore = "needs FORKLINE_WIRE_FIXTURES, a folder of NAME.request.http and NAME.response.http files"]
fn every_captured_exchange_is_read_and_written_alike() {
    let folder = PathBuf::from(env::var_os("FORKLINE_WIRE_FIXTURES").expect("the folder is named"));
    let names =
        fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> =
        names.filter_map(|name| Some(name.strip_suffix(".request.http")?.to_owned())).collect();
    assert!(!names.is_empty(), "no exchanges in {}", folder.display());

    for name in names {
        println!("{name}");
        let (request_head, request) = head_and_body(&folder.join(format!("{name}.request.http")));
        let (response_head, response) =
            head_and_body(&folder.join(format!("{name}.response.http")));
        let word = |head: &str| head.split(' ').nth(1).unwrap().to_owned();
        let (path, code) = (word(&request_head), word(&response_head).parse().unwrap());
        let is = |endpoint: Endpoint| path.ends_with(endpoint.path());

        if is(Endpoint::GetSnapshot) || is(Endpoint::Abort) {
            assert_round_trip::<RequestBody<Lookup>>(&request);
        } else {
            // A state is always written with its lists, which Genkit may leave out.
            let with_lists = r#""state":{"messages":[],"artifacts":[]}"#;
            assert_round_trip::<TurnRequest>(&request.replace(r#""state":{}"#, with_lists));
        }
        if code != 200 {
            assert_round_trip::<ApiError>(&response);
            assert_eq!(ApiError::from_http(code, &response).status.http_code(), code);
        } else if is(Endpoint::GetSnapshot) {
            assert_round_trip::<ResponseBody<SessionSnapshot>>(&response);
        } else if is(Endpoint::Abort) {
            assert_round_trip::<ResponseBody<AbortResult>>(&response);
        } else if request_head.contains("text/event-stream") {
            assert_frames_round_trip(&response);
        } else {
            assert_round_trip::<ResponseBody<AgentOutput>>(&response);
        }
    }
}
