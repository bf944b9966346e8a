// Draws a report that is a file.

const data = JSON.parse(document.getElementById("data").textContent);
document.title = data.title;
document.querySelector("main").append(
  element("h1", "", data.title),
  element("p", "faint", `Regatta ${data.version}, ${data.made}. Error bars are 95% intervals.`),
  ...reportSections(data),
);
drawCharts().then(() => (document.body.dataset.drawn = "true"));
