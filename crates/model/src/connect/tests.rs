//! These build models and never call them.

use super::*;

type Variables<'a> = &'a [(&'a str, &'a str)];

fn with(spec: &str, options: &str, variables: Variables) -> Result<RemoteModel, ProviderError> {
    let lookup = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
    build(spec, serde_json::from_str(options).unwrap(), &lookup)
}

fn error(spec: &str, options: &str, variables: Variables) -> String {
    with(spec, options, variables).err().unwrap().to_string()
}

#[test]
fn each_provider_has_its_address() {
    let azure = ("AZURE_OPENAI_ENDPOINT", "https://r.example/");
    let cases: [(&str, Variables, &str); 14] = [
        ("openai/m", &[], "https://api.openai.com/v1/chat/completions"),
        ("openai/m", &[("OPENAI_BASE_URL", "http://h/x/")], "http://h/x/chat/completions"),
        ("openrouter/a/b", &[], "https://openrouter.ai/api/v1/chat/completions"),
        ("anthropic/m", &[], "https://api.anthropic.com/v1/messages"),
        ("anthropic/m", &[("ANTHROPIC_BASE_URL", "http://h/v1")], "http://h/v1/messages"),
        (
            "googleai/models/m",
            &[("GOOGLE_GEMINI_BASE_URL", "http://h")],
            "http://h/v1beta/models/m:streamGenerateContent?alt=sse",
        ),
        ("azure/d", &[azure], "https://r.example/openai/v1/chat/completions"),
        (
            "azure/d",
            &[azure, ("OPENAI_API_VERSION", "2024-10-21")],
            "https://r.example/openai/deployments/d/chat/completions?api-version=2024-10-21",
        ),
        ("ollama/m:1b", &[], "http://127.0.0.1:11434/v1/chat/completions"),
        ("ollama/m", &[("OLLAMA_HOST", "0.0.0.0")], "http://127.0.0.1:11434/v1/chat/completions"),
        ("ollama/m", &[("OLLAMA_HOST", ":9")], "http://127.0.0.1:9/v1/chat/completions"),
        ("ollama/m", &[("OLLAMA_HOST", "box:9")], "http://box:9/v1/chat/completions"),
        ("llamacpp/m", &[], "http://127.0.0.1:8080/v1/chat/completions"),
        ("vllm/a/b", &[("VLLM_BASE_URL", "http://h/v1")], "http://h/v1/chat/completions"),
    ];
    for (spec, variables, url) in cases {
        let model = with(spec, r#"{"api_key":"k"}"#, variables).unwrap();
        assert_eq!((model.name(), &*model.endpoint.client.uri().to_string()), (spec, url));
    }
}

#[test]
fn a_missing_key_names_its_variable() {
    assert_eq!(error("googleai/m", "{}", &[]), "googleai/m needs a key: set GEMINI_API_KEY");
    assert!(error("openai/m", "{}", &[("OPENAI_API_KEY", " ")]).ends_with("OPENAI_API_KEY"));
    assert!(error("anthropic/m", "{}", &[]).ends_with("ANTHROPIC_API_KEY"));
    assert!(error("ollama/m", r#"{"api_key_env":"MINE"}"#, &[]).ends_with("set MINE"));
    assert!(error("azure/m", "{}", &[]).ends_with("AZURE_OPENAI_ENDPOINT"));
}

#[test]
fn another_server_of_the_openai_api_needs_no_key() {
    let model = with("openai/m", "{}", &[("OPENAI_BASE_URL", "http://h/v1")]).unwrap();
    assert!(model.endpoint.headers.is_empty());
    assert_eq!(model.capabilities().window, 128_000);
}

#[test]
fn the_first_gemini_variable_that_is_set_wins() {
    let variables = [("GOOGLE_GENAI_API_KEY", "third"), ("GOOGLE_API_KEY", "second\n")];
    let model = with("googleai/m", "{}", &variables).unwrap();
    assert_eq!(model.endpoint.headers["x-goog-api-key"], "second");
}

#[test]
fn a_workspace_is_named_only_to_anthropic() {
    let workspace = |spec| {
        let model = with(spec, r#"{"api_key":"k"}"#, &[("ANTHROPIC_WORKSPACE_ID", "w")]).unwrap();
        model.endpoint.headers.get("anthropic-workspace-id").cloned()
    };
    assert_eq!(workspace("anthropic/m").unwrap(), "w");
    assert_eq!(workspace("openai/m"), None);
}

#[test]
fn the_window_of_ollama_is_that_of_its_server() {
    let window = |variables| with("ollama/m", "{}", variables).unwrap().capabilities().window;
    assert_eq!((window(&[]), window(&[("OLLAMA_CONTEXT_LENGTH", "64000")])), (4096, 64_000));
}

#[test]
fn a_bad_setting_is_named_and_its_value_is_not() {
    for spec in ["gpt-4o", "openai/", "nobody/m"] {
        assert!(error(spec, "{}", &[]).contains("write provider/name"));
    }
    for (options, setting) in [
        (r#"{"base_url":"localhost:8080/hunter2"}"#, "base_url"),
        (r#"{"api_key":"hunter2\nmore"}"#, "api_key"),
        (r#"{"api_key_env":"sk-hunter2"}"#, "api_key_env"),
        (r#"{"window":0}"#, "window"),
        (r#"{"silence_timeout_ms":0}"#, "silence_timeout_ms"),
    ] {
        let error = error("vllm/m", options, &[]);
        assert!(
            error.starts_with(&format!("{setting} of")) && !error.contains("hunter2"),
            "{error}"
        );
    }
    assert!(serde_json::from_str::<ProviderOptions>(r#"{"baseUrl":"x"}"#).is_err());
}

#[test]
fn debug_output_hides_the_key() {
    let options = ProviderOptions { api_key: Some("hunter2".into()), ..Default::default() };
    let model = build("vllm/m", options.clone(), &|_| None).unwrap();
    assert!(!format!("{options:?} {:?}", model.endpoint.headers).contains("hunter2"));
}
