//! The hours in which only a message of high priority makes a sound.

use jiff::Timestamp;
use jiff::civil::Time as TimeOfDay;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::domain::time::Time;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QuietHours {
    from: Hour,
    to: Hour,
    time_zone: Option<Zone>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Hour(#[schemars(with = "String")] TimeOfDay);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
struct Zone(#[schemars(with = "String")] TimeZone);

impl TryFrom<String> for Hour {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        TimeOfDay::strptime("%H:%M", text.trim())
            .map(Self)
            .map_err(|_| "expected a time of day, such as \"22:30\"")
    }
}

impl TryFrom<String> for Zone {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        TimeZone::get(name.trim()).map(Self).map_err(|_| "expected a time zone, such as \"Europe/Berlin\"")
    }
}

impl QuietHours {
    pub fn cover(&self, time: Time) -> bool {
        let (Hour(from), Hour(to)) = (self.from, self.to);
        let zone = self.time_zone.clone().map_or_else(TimeZone::system, |zone| zone.0);
        let now = Timestamp::from(time).to_zoned_datetime(zone).time();
        if from <= to { (from..to).contains(&now) } else { !(to..from).contains(&now) }
    }
}
