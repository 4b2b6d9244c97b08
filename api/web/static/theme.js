// A reading room's computer is often set to a light theme that its users cannot change.
// This is not a module, so that it runs before the first paint and nothing flashes white.

const page = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (page.dataset.theme ? page.dataset.theme === "dark" : systemIsDark.matches);
page.dataset.theme = localStorage.getItem("theme") ?? "";

addEventListener("DOMContentLoaded", () => {
  const button = Object.assign(document.createElement("button"), { className: "theme" });
  const label = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    page.dataset.theme = isDark() ? "light" : "dark";
    localStorage.setItem("theme", page.dataset.theme);
    label();
  });
  systemIsDark.addEventListener("change", label);
  label();
  document.querySelector("footer").append(button);
});
