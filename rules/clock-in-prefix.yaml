summary: A time ahead of stable content
severity: error
why: |
  Everything behind a clock, the history included, is paid for in full each time it ticks. Where a hit ends only at a
  marker or a message end, the text ahead of it in the same block is lost too.
advice: move it to the newest user message, or keep only the date
limits: |
  A date or an hour is a note. A time that is read once for a process or a conversation is a warning.
bad: |
  from datetime import datetime

  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"It is {datetime.now()}.\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  from datetime import datetime

  from openai import OpenAI

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              {"role": "user", "content": f"It is {datetime.now()}.\n{question}"},
          ],
      )
sources:
  - what: the time
    calls:
      - arrow.Arrow.now
      - arrow.Arrow.utcnow
      - arrow.now
      - arrow.utcnow
      - datetime.datetime.now
      - datetime.datetime.today  # Despite its name, it has the time of day.
      - datetime.datetime.utcnow
      - django.utils.timezone.now
      - maya.now
      - pandas.Timestamp.now
      - pandas.Timestamp.today
      - pandas.Timestamp.utcnow
      - pendulum.DateTime.now
      - pendulum.DateTime.utcnow
      - pendulum.now
      - time.clock_gettime
      - time.clock_gettime_ns
      - time.monotonic
      - time.monotonic_ns
      - time.perf_counter
      - time.perf_counter_ns
      - time.process_time
      - time.process_time_ns
      - time.time
      - time.time_ns
      - timeit.default_timer
      - whenever.Instant.now
      - whenever.OffsetDateTime.now
      - whenever.SystemDateTime.now
      - whenever.ZonedDateTime.now
      - whenever.ZonedDateTime.now_in_system_tz
      # These read the clock only when they are given no time of their own.
      - django.utils.http.http_date
      - django.utils.timezone.localtime
      - email.utils.formatdate
      - email.utils.localtime
      - time.asctime
      - time.ctime
      - time.gmtime
      - time.localtime
      - time.strftime
    commands: [date, gdate, uptime]
    names:
      - cur_time
      - curr_time
      - current_date_and_time
      - current_date_time
      - current_datetime
      - current_datetime_str
      - current_local_time
      - current_time
      - current_time_iso
      - current_time_str
      - current_time_utc
      - current_timestamp
      - current_utc_time
      - now
      - now_iso
      - now_local
      - now_str
      - now_utc
      - timestamp_now
      - utcnow
  - what: the date
    changes: day
    calls:
      - datetime.date.today
      - django.utils.timezone.localdate
      - pendulum.Date.today
      - pendulum.today
      - pendulum.tomorrow
      - pendulum.yesterday
      - whenever.Date.today
      - whenever.Date.today_in_system_tz
    names:
      - cur_date
      - curr_date
      - current_date
      - current_date_str
      - current_day
      - current_weekday
      - today
      - today_date
      - today_iso
      - today_str
      - todays_date
