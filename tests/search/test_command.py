def test_a_batch_gives_a_line_for_each_question_and_nothing_hidden(cli, shop, tmp_path):
    batch = tmp_path / "questions.txt"
    batch.write_bytes("\ufeffrevenue in canada\r\n\r\n고객 이메일 email\r\nzzzyx\r\n".encode())
    done = cli("search", "--batch", batch, "--project-dir", shop, "--format", "json")
    revenue, contact, nothing = done.json
    assert revenue["metrics"][0] == "revenue" and {"orders", "customers"} <= set(revenue["models"][:3])
    assert {"model": "customers", "column": "country", "value": "Canada"} in revenue["values"]
    assert contact["models"][0] == "customers" and not any("email" in name for name in contact["columns"])
    assert not any(name.startswith("raw_") for name in contact["models"])
    assert (done.code, nothing["models"]) == (0, [])


def test_the_terminal_shows_names_with_their_descriptions(cli, shop):
    done = cli("search", "payment method", "--limit", "1", "--project-dir", shop)
    assert "One row per payment." in done.out and "payments.payment_method" in done.out
    assert "Nothing matches" in cli("search", "zzzyx", "--project-dir", shop).out
