// Stands in for fetch("search.json"), which browsers refuse to a page opened from disk.
function loadSearchIndex() {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = offsetURL("search-index.js");
    script.onload = () => resolve({ status: 200, json: async () => searchIndex });
    script.onerror = reject;
    document.head.append(script);
  });
}
