//! What must hold on every service. A new one implements `Phone` and is added to the list below.

mod messages;
mod network;
mod questions;
mod steering;

macro_rules! contract {
    ($service:ident: $phone:ty) => {
        mod $service {
            contract!($phone, messages:
                a_notice_names_its_agent,
                a_key_edits_the_notice,
                a_low_priority_is_quiet,
                awkward_text_arrives_whole,
                long_text_is_split_in_order,
                a_long_line_is_split_between_characters,
                very_long_text_is_attached,
                files_are_sent_before_the_question,
                a_file_reaches_the_agent,
                an_agent_cannot_leak_the_credential,
            );
            contract!($phone, questions:
                a_button_answers,
                a_typed_code_answers,
                typed_text_picks_by_label_then_by_number,
                several_choices_can_be_typed,
                the_first_answer_wins,
                a_withdrawn_question_says_so,
                a_card_says_that_its_agent_left,
                a_long_question_keeps_its_buttons,
                another_agents_message_is_no_answer,
                fifty_agents_get_their_own_answers,
                an_answer_given_while_nothing_runs_arrives_once,
                a_waiting_call_outlives_the_hub,
            );
            contract!($phone, steering:
                an_agent_is_seen_and_stopped_by_buttons,
                the_last_of_many_agents_can_be_reached_by_buttons,
            );
            contract!($phone, network:
                a_refused_connection_is_survived,
                a_silent_connection_is_survived,
                a_card_whose_confirmation_was_lost_gets_its_outcome,
                an_http_proxy_is_used,
                a_socks_proxy_is_used,
                an_outage_shows_no_secret,
            );
        }
    };
    ($phone:ty, $topic:ident: $($test:ident,)+) => {$(
        #[tokio::test]
        async fn $test() {
            super::$topic::$test::<$phone>().await;
        }
    )+};
}

contract!(discord: crate::support::Discord);
contract!(telegram: crate::support::Telegram);
contract!(ntfy: crate::support::Ntfy);
contract!(slack: crate::support::Slack);
