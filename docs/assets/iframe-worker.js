// The search runs in a Worker, which browsers do not start from a file. There, it runs in a hidden frame.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(url) {
      this.frame = Object.assign(document.createElement("iframe"), { hidden: true });
      this.loaded = new Promise((resolve) => {
        this.frame.onload = () => {
          const scope = this.frame.contentWindow;
          scope.postMessage = (data) => this.onmessage?.({ data: structuredClone(data) });
          const script = Object.assign(document.createElement("script"), { src: url });
          script.onload = () => resolve(scope);
          scope.document.head.append(script);
        };
      });
      document.body.append(this.frame);
    }

    async postMessage(message) {
      const data = structuredClone(message);
      (await this.loaded).dispatchEvent(new MessageEvent("message", { data }));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
