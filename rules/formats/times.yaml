# The attributes, methods and unit names of time values in datetime, time, arrow, pendulum and pandas.
# Those that change only once a day, an hour or a minute.
day: [year, years, month, months, week, day, days, date, quarter, weekday, isoweekday, isocalendar, toordinal, day_name,
      month_name, tm_year, tm_mon, tm_mday, tm_wday, tm_yday, day_of_week, normalize, to_date_string,
      to_formatted_date_string, D]
hour: [hour, hours, tm_hour, h, H]
minute: [minute, minutes, tm_min, min]
# Those that give a date object, which can be formatted in turn.
dates: [date, normalize]
# Those that describe the time zone, and so do not change.
zone: [tzinfo, tzname, utcoffset, dst, tm_zone, tm_gmtoff, tm_isdst, timezone_name]
