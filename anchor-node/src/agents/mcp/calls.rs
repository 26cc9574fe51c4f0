//! Follows the requests that pass through the proxy, and records them.
//!
//! One call of a tool can take several requests. The server may answer `input_required`, and the agent then
//! repeats the call with the answers. Or it may start a task, whose result the agent fetches later. Either
//! way the call has one intent and one outcome.

use std::{collections::HashMap, time::Duration};

use peaklog_prover::{Json, json::Object};

use super::{
    handover::Note,
    message::{AgentMessage, Refusal, ToolCall, id_key, response_id},
    resources,
    tool_list::{ToolList, plain_name},
    unsent::Unsent,
};
use crate::{
    Client, Error, ErrorKind, Result,
    agents::{
        backlog::{Backlog, UnsentStep, give_ids},
        payload::{Fields, commit_to},
        session::{Session, event, object, random_name, tool_field},
    },
    recorder::{Read, Reads},
};

/// A call of a tool, whose intent is stored.
struct Call {
    session: Session,
    /// The `id` of its intent.
    intent: Json,
    tool: String,
    /// The arguments, as JSON text.
    arguments: String,
    /// Whether the agent's own hook stored the intent, and so will store the outcome.
    is_hooked: bool,
    is_cancelled: bool,
}

/// A request of the agent's that awaits its answer.
enum Request {
    Call(Call),
    /// A request with this method, about the task with this id.
    Task {
        method: String,
        task: String,
    },
    /// A request with this method.
    Other(String),
}

pub(super) struct Calls<'a> {
    log: Client,
    timeout: Duration,
    warn: &'a dyn Fn(&Error),
    /// The server's name in the record, once it is known.
    server: Option<String>,
    /// The run for calls that no hook has announced.
    own_session: Session,
    /// The run of the latest call. Reads belong to no call, and go there too.
    latest_session: Session,
    tools: ToolList,
    /// For each run, the version of the list of tools that it has recorded.
    tools_recorded: HashMap<String, u64>,
    /// By the JSON of their id.
    requests: HashMap<String, Request>,
    /// Calls that the server answered with `input_required`, with the `requestState` that it gave.
    awaiting_input: Vec<(Option<String>, Call)>,
    /// Calls that became tasks, by the task's id.
    tasks: HashMap<String, Call>,
    unsent: Unsent,
}

impl<'a> Calls<'a> {
    pub fn new(
        log: Client,
        backlog: Option<Backlog>,
        server: Option<String>,
        timeout: Duration,
        warn: &'a dyn Fn(&Error),
    ) -> Result<Self> {
        let own_session = Session::given().unwrap_or(Session::conversation(&random_name("mcp-")?, None));
        Ok(Self {
            log,
            timeout,
            warn,
            server: server.as_deref().map(plain_name),
            latest_session: own_session.clone(),
            own_session,
            tools: ToolList::default(),
            tools_recorded: HashMap::new(),
            requests: HashMap::new(),
            awaiting_input: Vec::new(),
            tasks: HashMap::new(),
            unsent: Unsent::new(backlog),
        })
    }

    /// Decides whether a message may go to the server. A tool call may only once its intent is stored.
    pub async fn on_agent_message(&mut self, line: &str) -> Result<(), Refusal> {
        let message = AgentMessage::parse(line)?;
        let Some(method) = message.method.clone() else { return Ok(()) };
        let id = message.request_id();
        if let Some(id) = id.as_ref().filter(|id| self.requests.contains_key(*id)) {
            return Err(Refusal::id_in_use(id));
        }
        let request = match (method.as_str(), message.params().text("taskId")) {
            ("tools/call", _) => Request::Call(self.begin(&message.tool_call()?).await.map_err(|error| {
                self.refusal(
                    id.as_deref(),
                    error.within("peaklog could not record this call, so it was not made"),
                )
            })?),
            ("notifications/cancelled", _) => {
                self.cancel(&message.params()).await;
                return Ok(());
            }
            (_, Some(task)) => Request::Task { method, task },
            (_, None) => Request::Other(method),
        };
        self.requests.extend(id.map(|id| (id, request)));
        Ok(())
    }

    /// Records an answer before the agent sees it, so that a read stands before all that it leads to.
    pub async fn on_server_message(&mut self, line: &str) -> Result<(), Refusal> {
        let message = Fields::parse(line).unwrap_or_default();
        let Some((id, request)) = response_id(&message).and_then(|id| self.requests.remove_entry(&id)) else {
            return Ok(());
        };
        let result = message.object("result");
        self.learn_name(&result);
        match request {
            Request::Call(call) => self.on_call_answer(call, &message).await,
            Request::Task { method, task } => self.on_task_answer(&method, &task, &message).await,
            Request::Other(method) if method == "tools/list" => {
                self.tools.update(&result);
                self.record_or_warn(&self.latest_session.clone(), Vec::new(), Vec::new()).await;
            }
            Request::Other(_) => {
                // Reading changed nothing, so content that would go unrecorded can be held back.
                let reads = resources::in_result(&result);
                if !reads.is_empty() {
                    self.record(&self.latest_session.clone(), reads, Vec::new()).await.map_err(|error| {
                        self.refusal(Some(&id), error.within("peaklog could not record this read"))
                    })?;
                }
            }
        }
        Ok(())
    }

    /// The request may or may not have taken effect, which is what an intent without an outcome says.
    pub fn on_answer_lost(&mut self, id: &str) {
        self.requests.remove(id);
    }

    /// Sends what is unsent, and then seals the proxy's own run, if it has one.
    pub async fn finish(mut self) {
        let mut outcome = within(self.timeout, self.unsent.send(&self.log, self.warn)).await;
        if outcome.is_ok() && self.tools_recorded.contains_key(self.own_session.name()) {
            outcome = within(self.timeout, self.own_session.end(&self.log)).await;
        }
        if let Err(error) = outcome {
            (self.warn)(&error);
        }
    }

    fn refusal(&self, id: Option<&str>, error: Error) -> Refusal {
        (self.warn)(&error);
        Refusal::not_recorded(id, &error)
    }

    fn learn_name(&mut self, result: &Fields) {
        let in_meta = || result.object("_meta").object("io.modelcontextprotocol/serverInfo").text("name");
        if self.server.is_none() {
            self.server =
                result.object("serverInfo").text("name").or_else(in_meta).as_deref().map(plain_name);
        }
    }

    fn server(&self) -> &str {
        self.server.as_deref().unwrap_or("server")
    }

    /// Stores what must be on record before this request reaches the server.
    async fn begin(&mut self, request: &ToolCall<'_>) -> Result<Call> {
        let carries_on = request.input_responses.is_some() || request.request_state.is_some();
        let is_same = |(state, call): &(Option<String>, Call)| {
            *state == request.request_state
                && call.tool == request.name
                && call.arguments == request.arguments()
        };
        let (call, event) = match self.awaiting_input.iter().position(is_same).filter(|_| carries_on) {
            Some(position) => {
                let (_, call) = self.awaiting_input.remove(position);
                let mut answers = event("input_response", [("intent", call.intent.clone())]);
                if let Some(responses) = request.input_responses {
                    commit_to(responses.get(), &mut answers, "input");
                }
                (call, answers)
            }
            None => self.new_call(request)?,
        };
        self.record(&call.session, Vec::new(), vec![event]).await?;
        self.latest_session = call.session.clone();
        Ok(call)
    }

    /// A call and its intent: the one that the agent's hook has stored, if there is one.
    fn new_call(&self, request: &ToolCall) -> Result<(Call, Object)> {
        let note = Note::take(&request.name, request.arguments());
        let hooked = note.and_then(|note| Some((note.session(), note.intent.as_object()?.clone())));
        let is_hooked = hooked.is_some();
        let (session, mut intent) = match hooked {
            Some(hooked) => hooked,
            None => {
                let digest = self.tools.get(&request.name).map(|tool| tool.digest.as_str().into());
                let members = [
                    ("id", random_name("call-")?.as_str().into()),
                    tool_field(&request.name),
                    ("server", self.server().into()),
                    ("definition", digest.unwrap_or_default()),
                ];
                (self.own_session.clone(), event("intent", members))
            }
        };
        commit_to(request.arguments(), &mut intent, "input");
        let call = Call {
            session,
            intent: intent.get("id").cloned().unwrap_or_default(),
            tool: request.name.clone(),
            arguments: request.arguments().into(),
            is_hooked,
            is_cancelled: false,
        };
        Ok((call, intent))
    }

    /// The call stays among the requests: if the server has a result all the same, that is recorded too.
    async fn cancel(&mut self, params: &Fields<'_>) {
        let id = params.raw("requestId").map(id_key).unwrap_or_default();
        if let Some(Request::Call(call)) = self.requests.get_mut(&id) {
            call.is_cancelled = true;
            let outcome = call.outcome("cancelled");
            let session = call.session.clone();
            self.record_or_warn(&session, Vec::new(), vec![outcome]).await;
        }
    }

    async fn on_call_answer(&mut self, call: Call, answer: &Fields<'_>) {
        // Some servers acknowledge a cancellation with an error.
        if call.is_cancelled && answer.has("error") {
            return;
        }
        let result = answer.object("result");
        let task = result.object("task").text("taskId").or_else(|| result.text("taskId"));
        if result.text("resultType").as_deref() == Some("input_required") {
            let mut question = event("input_request", [("intent", call.intent.clone())]);
            result.commit_to("inputRequests", &mut question, "output");
            self.record_or_warn(&call.session, Vec::new(), vec![question]).await;
            self.awaiting_input.push((result.text("requestState"), call));
        } else if let Some(task) = task.filter(|_| !result.has("content")) {
            self.tasks.insert(task, call);
        } else {
            self.end(&call, answer).await;
        }
    }

    async fn on_task_answer(&mut self, method: &str, task: &str, answer: &Fields<'_>) {
        let Some(call) = self.tasks.remove(task) else { return };
        let state = answer.object("result");
        match (method, state.text("status").as_deref()) {
            ("tasks/result", _) => self.end(&call, answer).await,
            // From 2026-07-28 on, the state of a finished task holds its result or error.
            (_, Some("completed" | "failed")) if state.has("result") || state.has("error") => {
                self.end(&call, &state).await;
            }
            (_, Some("cancelled")) => {
                self.record_or_warn(&call.session, Vec::new(), vec![call.outcome("cancelled")]).await;
            }
            _ => drop(self.tasks.insert(task.into(), call)),
        }
    }

    /// Records the reads and the outcome of a call. `answer` has a `result` or an `error`.
    async fn end(&mut self, call: &Call, answer: &Fields<'_>) {
        let result = answer.object("result");
        let arguments = Fields::parse(&call.arguments).unwrap_or_default();
        let tool = self.tools.get(&call.tool);

        // A call that failed may still have shown the agent some of what it read.
        let mut reads = resources::urls_in(&arguments);
        let is_external = !reads.is_empty() || tool.is_some_and(|tool| tool.is_external);
        reads.extend(resources::in_result(&result));
        if !tool.is_some_and(|tool| tool.writes) {
            reads.extend(resources::files_in(&arguments));
        }

        let failed = answer.has("error") || result.raw("isError") == Some("true");
        let mut outcome = call.outcome(if failed { "error" } else { "ok" });
        answer.commit_to(if answer.has("error") { "error" } else { "result" }, &mut outcome, "output");
        if is_external {
            outcome.insert("taint", object([("external", Json::Bool(true))]));
        }
        let events = if call.is_hooked { Vec::new() } else { vec![outcome] };
        self.record_or_warn(&call.session, reads, events).await;
    }

    /// Records reads and events. Earlier steps that are unsent go first, and then the list of tools, if the run
    /// does not have it as it is now.
    async fn record(
        &mut self,
        session: &Session,
        mut reads: Vec<Read>,
        mut events: Vec<Object>,
    ) -> Result<()> {
        if self.tools_recorded.get(session.name()).unwrap_or(&0) != &self.tools.version {
            reads.extend(self.tools.reads(self.server()));
            events.insert(0, self.tools.event(self.server()));
        }
        let write = async {
            self.unsent.send(&self.log, self.warn).await?;
            session.record(&self.log, with_coverage(reads), events).await
        };
        within(self.timeout, write).await?;
        self.tools_recorded.insert(session.name().into(), self.tools.version);
        Ok(())
    }

    /// For what has happened already, and cannot be refused. If it cannot be recorded now, it is kept.
    async fn record_or_warn(&mut self, session: &Session, reads: Vec<Read>, mut events: Vec<Object>) {
        if let Err(error) = give_ids(&mut events) {
            (self.warn)(&error);
        }
        if let Err(error) = self.record(session, reads.clone(), events.clone()).await {
            (self.warn)(&error.within("peaklog could not record this step yet"));
            if !reads.is_empty() || !events.is_empty() {
                self.unsent.keep(session, UnsentStep::new(session, &with_coverage(reads), &events));
            }
        }
    }
}

impl Call {
    fn outcome(&self, status: &str) -> Object {
        event("outcome", [("intent", self.intent.clone()), tool_field(&self.tool), ("status", status.into())])
    }
}

fn with_coverage(reads: Vec<Read>) -> Reads {
    Reads { coverage: resources::COVERAGE.map(Into::into).into(), reads }
}

async fn within(timeout: Duration, write: impl Future<Output = Result<()>>) -> Result<()> {
    let too_slow = |_| ErrorKind::Unavailable.error("timeout", "the log did not answer in time");
    tokio::time::timeout(timeout, write).await.map_err(too_slow)?
}
