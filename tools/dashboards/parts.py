"""What the dashboards are made of, over Grafana's Foundation SDK."""

import textwrap
from dataclasses import dataclass
from typing import Any

from grafana_foundation_sdk.builders import (
    bargauge,
    common,
    dashboard,
    prometheus,
    stat,
    table,
    timeseries,
    trend,
    xychart,
)
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.runtime import UnknownDataquery
from grafana_foundation_sdk.models.common import GraphDrawStyle, VisibilityMode, VizOrientation
from grafana_foundation_sdk.models.dashboard import (
    DashboardLinkType,
    DataSourceRef,
    DataTransformerConfig,
    DynamicConfigValue,
    VariableOption,
    VariableRefresh,
)
from grafana_foundation_sdk.models.xychart import SeriesMapping, XYShowMode

PROMETHEUS = DataSourceRef("prometheus", "regatta-prometheus")
POSTGRES = DataSourceRef("grafana-postgresql-datasource", "regatta-postgres")


@dataclass
class Sql(Builder[Any]):
    """A query of the PostgreSQL data source, for which the SDK has no builder."""

    text: str
    shape: str = "table"

    def build(self) -> UnknownDataquery:
        text = textwrap.dedent(self.text).strip()
        return UnknownDataquery(
            {"refId": "A", "editorMode": "code", "rawQuery": True, "format": self.shape, "rawSql": text}
        )


def board(uid: str, title: str, since: str) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("").type(DashboardLinkType.DASHBOARDS).tags(["regatta"])
    return (
        dashboard.Dashboard(title)
        .uid(f"regatta-{uid}")
        .tags(["regatta"])
        .time(f"now-{since}", "now")
        .link(others)
    )


def variable(name: str, query: str, *, several: bool = False) -> dashboard.QueryVariable:
    made = dashboard.QueryVariable(name).query(query).refresh(VariableRefresh.ON_DASHBOARD_LOAD)
    made.datasource(POSTGRES if query.startswith("SELECT") else PROMETHEUS)
    if several:
        made.multi(True).include_all(True).current(VariableOption(text="All", value="$__all"))
    return made


def number(title: str, expression: str, unit: str = "none") -> stat.Panel:
    query = prometheus.Dataquery().ref_id("A").expr(expression).instant()
    return stat.Panel().title(title).datasource(PROMETHEUS).with_target(query).unit(unit).span(4).height(4)


def curves(title: str, unit: str) -> timeseries.Panel:
    return (
        timeseries.Panel()
        .title(title)
        .unit(unit)
        .span(12)
        .height(8)
        .legend(common.VizLegendOptions().show_legend(True))
    )


def graph(title: str, expression: str, legend: str, unit: str) -> timeseries.Panel:
    query = prometheus.Dataquery().ref_id("A").expr(expression).legend_format(legend)
    return curves(title, unit).datasource(PROMETHEUS).with_target(query)


def sql_graph(title: str, query: str, unit: str) -> timeseries.Panel:
    """The query gives `time`, the curve's name as `metric`, and a value."""
    panel = (
        curves(title, unit)
        .draw_style(GraphDrawStyle.LINE)
        .show_points(VisibilityMode.ALWAYS)
        .span_nulls(True)
    )
    return panel.datasource(POSTGRES).with_target(Sql(query, "time_series"))


def by_epoch(title: str, query: str) -> trend.Panel:
    panel = trend.Panel().title(title).x_field("epoch").show_points(VisibilityMode.ALWAYS).span(12).height(8)
    return panel.datasource(POSTGRES).with_target(Sql(query))


class XyPanel(xychart.Panel):
    def build(self) -> Any:
        panel = super().build()
        panel.plugin_version = "11.6.0"  # Without one, Grafana reads the options as those of its older chart.
        return panel


def load_curves(title: str, query: str) -> xychart.Panel:
    """The query gives a curve's `name`, x and y. A name that starts with `limit` or `best` is drawn so."""
    naming = {"asLabels": False, "withNames": False}
    split = DataTransformerConfig("partitionByValues", options={"fields": ["name"], "naming": naming})
    panel = XyPanel().title(title).span(12).height(12).min(0).with_transformation(split)
    panel.mapping(SeriesMapping.AUTO).series([xychart.XYSeriesConfig()]).show(XYShowMode.POINTS_AND_LINES)
    panel.legend(common.VizLegendOptions().show_legend(True))
    panel.override_by_regexp(
        "/^limit .*/",
        [
            DynamicConfigValue("color", {"mode": "fixed", "fixedColor": "red"}),
            DynamicConfigValue("custom.show", "lines"),
            DynamicConfigValue("custom.lineStyle", {"fill": "dash", "dash": [10, 10]}),
        ],
    )
    panel.override_by_regexp("/^best .*/", [DynamicConfigValue("custom.pointSize.fixed", 16)])
    return panel.datasource(POSTGRES).with_target(Sql(query))


def bars(title: str, query: str) -> bargauge.Panel:
    """A bar for each row."""
    panel = bargauge.Panel().title(title).orientation(VizOrientation.HORIZONTAL).min(0).span(8).height(10)
    return (
        panel.reduce_options(common.ReduceDataOptions().values(True))
        .datasource(POSTGRES)
        .with_target(Sql(query))
    )


def rows(title: str, query: str) -> table.Panel:
    """The column `run` links to that run, over the time of the hidden columns `from` and `to`."""
    url = "/d/regatta-run?var-run=${__value.raw}&from=${__data.fields.from}&to=${__data.fields.to}"
    panel = table.Panel().title(title).span(24).height(8).datasource(POSTGRES).with_target(Sql(query))
    panel.override_by_regexp("/^(from|to)$/", [DynamicConfigValue("custom.hidden", True)])
    return panel.override_by_name("run", [DynamicConfigValue("links", [{"title": "This run", "url": url}])])
