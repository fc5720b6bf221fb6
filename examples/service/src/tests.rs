//! The service, over a real socket.

use std::time::Duration;

use serde_json::{Value, json};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn two_worlds_share_a_service_and_nothing_else() -> Result<(), Box<dyn Error>> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let root = format!("http://{}", listener.local_addr()?);
    let (done, is_done) = tokio::sync::oneshot::channel::<()>();
    let client = std::thread::spawn(move || {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let _done = done;
        let get = |path| {
            agent
                .get(format!("{root}/{path}"))
                .call()
                .ok()
                .map(|mut reply| reply.body_mut().read_json::<Value>().unwrap())
        };
        let until = |path, is_it: &dyn Fn(Option<Value>) -> bool| {
            let mut patience = (0..3000).map(|_| std::thread::sleep(Duration::from_millis(20)));
            assert!(patience.any(|()| is_it(get(path))), "{path} is {:?}", get(path));
        };

        agent.put(format!("{root}/hall/7")).send_json(3.0).unwrap();
        agent.put(format!("{root}/yard/7")).send_json(0.0).unwrap();
        until("hall/7", &|pose| pose.is_some_and(|pose| pose["position"][2].as_f64() > Some(-3.0)));
        until("yard/7", &|pose| pose.is_some_and(|pose| pose["position"][2] == 0.0));
        until("guests", &|guests| guests == Some(json!([["hall", 7], ["yard", 7]])));

        agent.delete(format!("{root}/hall/7")).call().unwrap();
        until("hall/7", &|pose| pose.is_none());
        assert!(get("yard/7").is_some() && get("attic/7").is_none());
    });
    serve(listener, async { _ = is_done.await }).await?;
    client.join().map_err(|_| "the client failed".into())
}
