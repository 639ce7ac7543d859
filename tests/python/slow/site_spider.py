"""For `scrapy runspider`: follows every link from `-a front_page=URL`."""

import scrapy


class SiteSpider(scrapy.Spider):
    name = "site"

    async def start(self):
        yield scrapy.Request(
            self.front_page, dont_filter=not self.settings.getbool("FILTER_FRONT_PAGE")
        )

    def parse(self, response):
        for link in response.text.split():
            yield response.follow(link)


class PathFingerprinter:
    """Takes URLs that differ only in their query for one page."""

    def fingerprint(self, request):
        return request.url.partition("?")[0].encode()
