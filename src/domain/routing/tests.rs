//! The routing table, as cases for `route`.
//!
//! A case is a chat, some text, and where that goes. The chat is written as its messages from the top, each
//! as a kind, an agent and any marks, such as `ask a timed-out`. The nth message has the code `#k{n}aa`.

use super::*;
use crate::domain::chooser::Chooser;
use crate::domain::form::Form;
use crate::domain::ids::{AgentId, DeliveryId, PostId, RequestId};
use crate::domain::message::Kind;
use crate::domain::post::Placement;
use crate::domain::question::{Outcome, State};

const NOW: Time = Time(1_000_000);
/// Where the text stands: below every message that is not marked `below`.
const POSITION: Position = Position(100);

#[rustfmt::skip]
const TABLE: &[(&str, &str, &str)] = &[
    // Codes and quotes name their target.
    ("ask a, ask b",                               "#k1aa blue",    "answers 1 with blue"),
    ("ask a, ask b",                               "K1AA: blue",    "answers 1 with blue"),
    ("ask a",                                      "#k9aa blue",    "UnknownCode"),
    ("ask a",                                      "k9aa blue",     "is taken for 1"),
    ("ask a quoted, ask b",                        "blue",          "answers 1 with blue"),
    ("ask a quoted closed, ask b",                 "blue",          "answers 1 with blue"),
    ("ask a quoted, ask b",                        "#k1aa blue",    "answers 1 with blue"),
    ("ask a quoted, ask b",                        "#k2aa blue",    "CodeAndQuoteDiffer: 1, 2, nobody"),
    ("notice a quoted, ask b",                     "blue",          "goes to a"),
    ("ask a, forwarded",                           "#k1aa yes",     "Forwarded: 1, a, nobody"),
    ("ask a, rival",                               "#k1aa blue",    "answers 1 with blue"),
    ("ask a, rival",                               "blue",          "Rival"),
    // A removed chat decides nothing, even once it is back.
    ("ask a quoted removed",                       "yes",           "ChatRemoved"),
    ("ask a removed",                              "#k1aa yes",     "UnknownCode"),
    ("ask a restored below",                       "#k1aa yes",     "WrittenWhileRemoved"),
    ("ask a restored",                             "#k1aa yes",     "answers 1 with yes"),
    // Bare text answers the question right above it, if no other competes.
    ("ask a",                                      "blue",          "is taken for 1"),
    ("notice b, ask a, remark",                    "blue",          "is taken for 2"),
    ("ask a timed-out",                            "blue",          "is taken for 1"),
    ("ask a timed-out, ask a",                     "blue",          "is taken for 2"),
    ("ask a timed-out, ask b",                     "blue",          "SeveralQuestions: 2, 1, a, b, nobody"),
    ("ask a closed, ask b",                        "blue",          "SeveralQuestions: 2, a, b, nobody"),
    ("ask a, ask b",                               "blue",          "SeveralQuestions: 2, 1, a, b, nobody"),
    ("ask a, notice b",                            "blue",          "QuestionNotLast: 1, a, b, nobody"),
    ("ask a, ask b below",                         "blue",          "is taken for 1"),
    ("ask a below",                                "blue",          "goes to a"),
    // Anything that hints at another meaning makes farhail ask.
    ("ask a",                                      "#main is red",  "MayBeMistypedCode: 1, a, nobody"),
    ("ask a, elsewhere",                           "blue",          "WrittenElsewhere: 1, a, nobody"),
    ("ask a, remark quoted",                       "blue",          "WrittenElsewhere: 1, a, nobody"),
    ("ask a, unknown-thread",                      "blue",          "WrittenElsewhere: 1, a, nobody"),
    ("ask a, after-a-part",                        "blue",          "MayBeLatePart: 1, a, nobody"),
    ("ask a unconfirmed",                          "blue",          "OrderUnknown: 1, a, nobody"),
    ("ask a file",                                 "blue",          "OrderUnknown: 1, a, nobody"),
    ("ask a, notice a unconfirmed",                "blue",          "OrderUnknown: 1, a, nobody"),
    ("ask a, notice a below repeated",             "blue",          "OrderUnknown: 1, a, nobody"),
    ("ask a, notice a unconfirmed refused",        "blue",          "is taken for 1"),
    ("notice a resurfaced, ask a",                 "blue",          "OrderUnknown: 2, a, nobody"),
    ("ask a closed resurfaced, ask a",             "blue",          "is taken for 2"),
    // A number under a list picks a line of it, and never answers a question.
    ("ask a, list",                                "2",             "picks line 2 of 2"),
    ("list quoted, ask a",                         "2",             "picks line 2 of 1"),
    ("list, ask a",                                "2",             "MayBeForList: 2, a, nobody"),
    ("ask a, list closed",                         "2",             "MayBeForList: 1, a, nobody"),
    ("list closed, ask a",                         "2",             "is taken for 2"),
    ("ask a, list",                                "7",             "is taken for 1"),
    // In an agent's thread, only that agent counts.
    ("ask a threaded, notice a threaded, ask b",   "blue",          "is taken for 1"),
    ("notice a threaded, ask b",                   "blue",          "goes to a"),
    ("ask a threaded, ask a threaded",             "blue",          "SeveralQuestions: 2, 1, a, nobody"),
    // With no question, text is a message to an agent.
    ("notice a",                                   "hello",         "goes to a"),
    ("notice a, notice b",                         "hello",         "SeveralAgents: a, b, nobody"),
    ("remark",                                     "hello",         "NoAgent: next agent, nobody"),
];

#[test]
fn text_goes_where_the_table_says() {
    let mut faults = Vec::new();
    for &(messages, text, expected) in TABLE {
        let mut case = Case { chat: Timeline::default(), context: Context::Bare, thread: None };
        (1..).zip(messages.split(", ")).for_each(|(number, message)| case.add(number, message, text));
        let reply = Reply::local(text.into(), NOW);
        let typed =
            Typed { reply: &reply, position: POSITION, thread: case.thread.as_ref(), context: &case.context };
        let routed = describe(route(&case.chat, &typed));
        faults.extend((routed != expected).then(|| format!("{messages} | {text} | {routed}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

struct Case {
    chat: Timeline,
    context: Context,
    thread: Option<ThreadId>,
}

impl Case {
    fn add(&mut self, number: i64, description: &str, text: &str) {
        let words: Vec<_> = description.split(' ').collect();
        let (has, message) = (|mark| words.contains(&mark), MessageId(number));
        let kind = match words[0] {
            "ask" => Kind::Question,
            "notice" => Kind::Notice,
            "list" => Kind::Chooser,
            "remark" => Kind::Remark,
            circumstance => return self.set(circumstance),
        };
        let name = words.get(1).copied().unwrap_or_default();
        let agent = Agent { id: AgentId(name.into()), name: name.into() };
        if matches!(kind, Kind::Question | Kind::Notice) && !self.chat.agents.contains(&agent) {
            self.chat.agents.push(agent.clone());
        }
        if has("threaded") {
            (self.thread, self.chat.thread_owner) = (Some(ThreadId(name.into())), Some(agent.clone()));
        }
        let first =
            (!has("unconfirmed")).then_some(Position(if has("below") { 200 + number } else { number }));
        let latest = if has("resurfaced") { Some(Position(50)) } else { first };
        self.chat.posts.push(TimelinePost {
            message,
            kind,
            created_at: Time(0),
            delivery: DeliveryId(number),
            thread: self.thread.clone().filter(|_| has("threaded")),
            order: number,
            placement: Placement { first, latest, is_repeated: has("repeated") },
            is_text: !has("file"),
            is_refused: has("refused"),
            is_retired: has("removed"),
            is_closed: has("closed"),
        });
        let quoted = match kind {
            Kind::Question => {
                Quoted::Question(Box::new(self.ask(question(message, agent, &words), &words, text)))
            }
            Kind::Notice => Quoted::Notice { agent, excerpt: String::new() },
            Kind::Chooser | Kind::Remark => Quoted::Other(message),
        };
        if has("quoted") {
            self.context = Context::Quote { post: PostId(number.to_string()), code: None };
            self.chat.quoted = Some(quoted);
        }
        if kind == Kind::Chooser {
            let (held, ending) = (Reply::local(String::new(), NOW), has("closed").then(String::new));
            let options = vec![Target::NextAgent, Target::Nobody];
            self.chat.choosers.push(Chooser { message, held, options, open_until: NOW, ending });
        }
    }

    fn ask(&mut self, question: Question, marks: &[&str], text: &str) -> Addressed {
        let reaches = [("removed", Reach::Removed), ("restored", Reach::Restored)];
        let reach = reaches.iter().find(|(mark, _)| marks.contains(mark)).map_or(Reach::Here, |it| it.1);
        let addressed = Addressed { question: question.clone(), reach };
        if possible_code(text).is_some_and(|(code, _)| code == question.code) {
            self.chat.named = Some(addressed.clone());
        }
        self.chat.questions.insert(0, question);
        addressed
    }

    fn set(&mut self, circumstance: &str) {
        match circumstance {
            "forwarded" => self.context = Context::Forwarded,
            "elsewhere" => self.context = Context::Elsewhere,
            "unknown-thread" => self.thread = Some(ThreadId("unknown".into())),
            "after-a-part" => self.chat.follows_a_part = true,
            "rival" => self.chat.has_rival = true,
            unknown => panic!("the table has the unknown word {unknown}"),
        }
    }
}

/// One that has stopped waiting did so a second ago.
fn question(message: MessageId, agent: Agent, marks: &[&str]) -> Question {
    let state = match (marks.contains(&"closed"), marks.contains(&"timed-out")) {
        (true, _) => State::Closed(Outcome::Withdrawn),
        (_, true) => State::TimedOut,
        _ => State::Waiting,
    };
    Question {
        message,
        id: RequestId::fresh(),
        code: Code(format!("k{message}aa")),
        agent,
        excerpt: String::new(),
        form: Form::default(),
        bound_to: None,
        stopped_at: (state != State::Waiting).then_some(Time(NOW.0 - 1000)),
        state,
        asked_at: Time(0),
        wait_until: NOW,
        open_until: NOW,
        remind_at: None,
    }
}

fn describe(route: Route) -> String {
    let target = |target: Target| match target {
        Target::Question { message, .. } => message.to_string(),
        Target::Inbox(agent) => agent.name,
        Target::NextAgent => "next agent".into(),
        Target::Nobody => "nobody".into(),
    };
    match route {
        Route::Named { question, text } => format!("answers {question} with {text}"),
        Route::Inferred(question) => format!("is taken for {question}"),
        Route::Inbox(agent, _) => format!("goes to {}", agent.name),
        Route::Pick { chooser, index } => format!("picks line {} of {chooser}", index + 1),
        Route::AskWhich { doubt, options, .. } => {
            format!("{doubt:?}: {}", options.into_iter().map(target).collect::<Vec<_>>().join(", "))
        }
        Route::Refuse(refusal) => format!("{refusal:?}").split('(').next().unwrap().into(),
    }
}
