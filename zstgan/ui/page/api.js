// Requests to the server. A failure is thrown with a message for the user.

const FORGOTTEN = 410;

async function request(path, options) {
  try {
    return await fetch(`/api/${path}`, options);
  } catch {
    throw new Error("The server does not answer. Start it again with zstgan-cli serve.");
  }
}

async function checked(response) {
  if (response.ok) return response;
  throw new Error(response.status < 500 ? await response.text() : "The server failed. Its terminal says why.");
}

export const model = await (await checked(await request("model"))).json();

// An image on the server, with its `size` and an `image` to show. In a request it stands as its token.
export class Upload {
  static async of(file) {
    if (file.size > model.mostUploadBytes) {
      const most = model.mostUploadBytes / 1e6;
      throw new Error(`${file.name} is larger than the page's ${most} MB. Use zstgan-cli translate.`);
    }
    const upload = Object.assign(new Upload(), { file });
    await upload.send();
    return upload;
  }

  async send() {
    const path = `upload?name=${encodeURIComponent(this.file.name)}`;
    Object.assign(this, await (await checked(await request(path, { method: "POST", body: this.file }))).json());
  }

  toJSON() {
    return this.token;
  }
}

export async function post(path, choices) {
  const send = () => request(path, { method: "POST", body: JSON.stringify(choices) });
  const response = await send();
  if (response.status !== FORGOTTEN) return checked(response);
  for (const value of [choices.photo, choices.target.value, choices.second?.value]) {
    if (value instanceof Upload) await value.send();
  }
  return checked(await send());
}

export async function ask(path, choices) {
  return (await post(path, choices)).json();
}
